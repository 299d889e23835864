package io.flinklake.metastore;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.flinklake.metastore.unshaded.IcebergClasses;
import io.flinklake.metastore.unshaded.UnshadedCatalog;
import java.lang.ref.Cleaner;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.TemporaryClassLoaderContext;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.rest.RESTClient;
import org.apache.iceberg.rest.RESTSessionCatalog;

/**
 * An open Iceberg catalog, shared by all users in a JVM that have the same configuration. A {@link TableLocation}
 * cannot be closed, so the catalog is closed when this handle is garbage collected. Keep a reference to the handle for
 * as long as the catalog or one of its tables is in use.
 */
public final class OpenCatalog {
    private static final Cleaner CLEANER = Cleaner.create();
    private static final Cache<CatalogConfig, OpenCatalog> OPEN =
            Caffeine.newBuilder().weakValues().executor(Runnable::run).build();

    private final Catalog catalog;

    private OpenCatalog(Catalog catalog) {
        this.catalog = catalog;
    }

    public static OpenCatalog of(CatalogConfig config) {
        return OPEN.get(config, OpenCatalog::open);
    }

    public Catalog catalog() {
        return catalog;
    }

    @SuppressWarnings("try")
    private static OpenCatalog open(CatalogConfig config) {
        Map<String, String> properties = new HashMap<>(config.properties());
        properties.remove(CatalogConfig.TYPE);
        // Without unique locations, a new table would share the folder of a renamed table that had its name.
        properties.putIfAbsent(CatalogProperties.UNIQUE_TABLE_LOCATION, "true");
        Catalog catalog = create(config, properties);
        OpenCatalog handle = new OpenCatalog(catalog);
        Cleaner.Cleanable closing = CLEANER.register(handle, () -> {
            if (catalog instanceof AutoCloseable resource) {
                IOUtils.closeQuietly(resource);
            }
        });
        // The threads that a catalog starts must not keep the class loader of a job.
        try (TemporaryClassLoaderContext ignored =
                TemporaryClassLoaderContext.of(catalog.getClass().getClassLoader())) {
            catalog.initialize(config.name(), properties);
            return handle;
        } catch (RuntimeException | LinkageError e) {
            closing.clean();
            throw config.failure("open a connection", e);
        }
    }

    private static Catalog create(CatalogConfig config, Map<String, String> properties) {
        String named = properties.remove(CatalogProperties.CATALOG_IMPL);
        String type = named != null
                ? IcebergClasses.relocated(named)
                : (config.type().equals(CatalogConfig.REST) ? RESTCatalog.class : JdbcCatalog.class).getName();
        if (type.endsWith(".HadoopCatalog")) {
            throw new ValidationException(
                    "Invalid value '%s' for option 'catalog-impl': it can lose commits. Use 'catalog-type' = 'filesystem', which has the same layout."
                            .formatted(named));
        }
        Catalog catalog;
        if (type.equals(RESTCatalog.class.getName())) {
            catalog = new Rest();
        } else if (type.equals(JdbcCatalog.class.getName())) {
            catalog = jdbc(config, properties);
        } else {
            Object other = instantiate(IcebergClasses.usual(type));
            if (!(other instanceof Catalog own)) {
                return UnshadedCatalog.wrap(other, properties);
            }
            catalog = own;
        }
        properties.put(CatalogProperties.FILE_IO_IMPL, CatalogFileIO.className(config.properties()));
        return catalog;
    }

    /**
     * Instantiates a catalog class, trying its relocated name first. If that fails it tries the original name: the
     * relocated Glue catalog, for example, is in our jar but does not link without the Glue client.
     */
    private static Object instantiate(String named) {
        Throwable failure = null;
        for (String name : List.of(IcebergClasses.relocated(named), named)) {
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
