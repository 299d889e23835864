package io.flinklake.metastore;

import static java.util.Objects.requireNonNull;

import io.flinklake.io.aws.AwsClients;
import io.flinklake.io.aws.SigV4Auth;
import io.flinklake.metastore.unshaded.IcebergClasses;
import io.flinklake.metastore.unshaded.UnshadedCatalog;
import io.flinklake.secret.Secrets;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.aws.AwsProperties;
import org.apache.iceberg.aws.glue.GlueCatalog;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.rest.RESTClient;
import org.apache.iceberg.rest.RESTSessionCatalog;

/** Creates the Iceberg catalog that a configuration asks for. */
final class CatalogTypes {
    private CatalogTypes() {}

    /** Returns the catalog, not yet initialized, and adjusts the properties with which to initialize it. */
    static Catalog create(CatalogConfig config, Map<String, String> properties) {
        String named = properties.remove(CatalogProperties.CATALOG_IMPL);
        Object catalog =
                switch (named == null ? config.type() : typeOf(named)) {
                    case CatalogConfig.REST -> rest(properties);
                    case CatalogConfig.JDBC -> jdbc(config, properties);
                    case CatalogConfig.GLUE -> glue(properties);
                    case CatalogConfig.HIVE -> hive(properties);
                    default -> instantiate(IcebergClasses.usual(requireNonNull(named)));
                };
        if (!(catalog instanceof Catalog own)) {
            return UnshadedCatalog.wrap(catalog, properties);
        }
        // A REST server may name another FileIO, so that catalog chooses it later.
        if (!(own instanceof Rest)) {
            CatalogFileIO.chooseIn(properties);
        }
        return own;
    }

    /** The type that a {@code catalog-impl} stands for; empty if it is no bundled one. */
    private static String typeOf(String named) {
        String usual = IcebergClasses.usual(named);
        if (usual.endsWith(".HadoopCatalog")) {
            throw new ValidationException(
                    "Invalid value '%s' for option 'catalog-impl': it can lose commits. Use 'catalog-type' = 'filesystem', which has the same layout."
                            .formatted(named));
        }
        String type = Map.of(
                        ".rest.RESTCatalog",
                        CatalogConfig.REST,
                        ".jdbc.JdbcCatalog",
                        CatalogConfig.JDBC,
                        ".aws.glue.GlueCatalog",
                        CatalogConfig.GLUE,
                        ".hive.HiveCatalog",
                        CatalogConfig.HIVE)
                .getOrDefault(usual.replaceFirst("^org\\.apache\\.iceberg", ""), "");
        // Iceberg's own jars offer more for these two, such as Lake Formation, and so win if they are installed.
        return Set.of(CatalogConfig.GLUE, CatalogConfig.HIVE).contains(type)
                        && IcebergClasses.load(usual).isPresent()
                ? ""
                : type;
    }

    /** Instantiates a catalog class, by its original name or else by its relocated one. */
    private static Object instantiate(String named) {
        Throwable failure = null;
        for (String name : List.of(named, IcebergClasses.relocated(named))) {
            try {
                Optional<Class<?>> type = IcebergClasses.load(name);
                if (type.isPresent()) {
                    return type.get().getConstructor().newInstance();
                }
            } catch (ReflectiveOperationException | LinkageError e) {
                failure = e;
            }
        }
        throw new ValidationException(
                "Invalid value '%s' for option 'catalog-impl': the class cannot be loaded, or has no public constructor without parameters. Put its jar, Iceberg's runtime jar and the libraries that they need into Flink's lib folder."
                        .formatted(named),
                failure);
    }

    private static Catalog rest(Map<String, String> properties) {
        SigV4Auth.chooseIn(properties);
        return new Rest();
    }

    private static Catalog glue(Map<String, String> properties) {
        if (Boolean.parseBoolean(properties.get(AwsProperties.GLUE_LAKEFORMATION_ENABLED))) {
            throw new ValidationException(
                    "Invalid option 'glue.lakeformation-enabled': that client is not bundled. Use Glue's REST endpoint, which vends the credentials of Lake Formation.");
        }
        properties.putAll(AwsClients.chosenIn(properties));
        return new GlueCatalog();
    }

    private static Catalog hive(Map<String, String> properties) {
        Map.of(
                        "org/apache/hadoop/conf/Configuration.class",
                        "org.apache.hadoop:hadoop-client-api and hadoop-client-runtime",
                        "org/apache/hadoop/hive/metastore/IMetaStoreClient.class",
                        "org.apache.hive:hive-metastore:2.3.10, with its dependencies,")
                .entrySet()
                .stream()
                .filter(needed -> CatalogTypes.class.getClassLoader().getResource(needed.getKey()) == null)
                .map(Map.Entry::getValue)
                .sorted()
                .reduce((one, other) -> one + ", and " + other)
                .ifPresent(missing -> {
                    throw new ValidationException(
                            "Cannot open a Hive catalog: its client is missing. Put %s into Flink's lib folder."
                                    .formatted(missing));
                });
        return HiveCatalogs.create(properties);
    }

    private static Catalog jdbc(CatalogConfig config, Map<String, String> properties) {
        String uri = properties.getOrDefault(CatalogProperties.URI, "");
        // Redact the URI, because Iceberg logs it.
        properties.put(CatalogProperties.URI, Secrets.redact(uri));
        JdbcConnections connections = new JdbcConnections(
                config,
                uri,
                Objects.requireNonNullElse(
                        Thread.currentThread().getContextClassLoader(), OpenCatalog.class.getClassLoader()));
        return new JdbcCatalog(
                given -> CatalogUtil.loadFileIO(given.get(CatalogProperties.FILE_IO_IMPL), given, null),
                given -> connections,
                true);
    }

    /** A REST catalog that also maps the FileIO class, which the server may give by its unrelocated name. */
    private static final class Rest extends RESTCatalog {
        Rest() {
            super(PinnedRestCommits::client);
        }

        @Override
        protected RESTSessionCatalog newSessionCatalog(Function<Map<String, String>, RESTClient> clients) {
            return new RESTSessionCatalog(
                    clients, (session, given) -> CatalogUtil.loadFileIO(CatalogFileIO.className(given), given, null));
        }
    }
}
