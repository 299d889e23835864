package io.flinklake.metastore;

import io.flinklake.secret.Secrets;
import java.io.Serializable;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.util.ExceptionUtils;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.util.LocationUtil;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.core.exception.SdkException;

/**
 * A serializable description of an Iceberg catalog, from which any process can open it.
 *
 * @param name the catalog's name, under which a JDBC catalog stores its tables
 * @param properties Iceberg's catalog properties, with {@code catalog-type} or {@code catalog-impl}. They may hold
 *     secrets
 */
public record CatalogConfig(String name, Map<String, String> properties) implements Serializable {
    public static final String TYPE = "catalog-type";
    public static final String FILESYSTEM = "filesystem";
    static final String REST = "rest";
    static final String JDBC = "jdbc";
    static final String GLUE = "glue";
    static final String HIVE = "hive";
    private static final String HADOOP = "hadoop";
    private static final String CUSTOM = "custom";

    public CatalogConfig {
        properties = Map.copyOf(properties);
    }

    /** Creates a configuration and validates its properties, without connecting to the catalog. */
    public static CatalogConfig of(String name, Map<String, String> properties) {
        CatalogConfig config = new CatalogConfig(name, properties);
        config.check();
        return config;
    }

    public void check() {
        if (properties.containsKey(CatalogProperties.CATALOG_IMPL)) {
            if (properties.containsKey(TYPE)) {
                throw new ValidationException("Invalid options 'catalog-type' and 'catalog-impl'. Set only one.");
            }
            return;
        }
        switch (type()) {
            case FILESYSTEM -> require(CatalogProperties.WAREHOUSE_LOCATION);
            case REST -> require(CatalogProperties.URI);
            case JDBC -> require(CatalogProperties.URI, CatalogProperties.WAREHOUSE_LOCATION);
            case GLUE -> {}
            case HIVE -> {
                if (!properties.containsKey(HiveCatalogs.HIVE_FOLDER)) {
                    require(CatalogProperties.URI);
                }
            }
            default ->
                throw new ValidationException(
                        "Invalid value '%s' for option 'catalog-type'. Use filesystem, rest, glue, hive or jdbc, or set 'catalog-impl'."
                                .formatted(type()));
        }
        if (isFileSystem() && properties.containsKey(CatalogProperties.URI)) {
            throw new ValidationException(
                    "Invalid option 'uri': a file-system catalog has none. Set 'catalog-type' to rest, hive or jdbc.");
        }
    }

    /** The folder for what the catalog itself cannot hold, such as functions. A REST server's warehouse is not ours to write to. */
    public Optional<String> ownFolder() {
        boolean isRest = type().equals(REST)
                || properties.getOrDefault(CatalogProperties.CATALOG_IMPL, "").endsWith("RESTCatalog");
        // One database and one warehouse may serve several JDBC catalogs.
        String suffix = type().equals(JDBC) ? "/jdbc-" + URLEncoder.encode(name, StandardCharsets.UTF_8) : "";
        return Optional.ofNullable(properties.get(CatalogProperties.WAREHOUSE_LOCATION))
                .filter(warehouse -> isFileSystem() || (!isRest && warehouse.contains("/")))
                .map(warehouse -> LocationUtil.stripTrailingSlash(warehouse) + "/.definitions" + suffix);
    }

    public boolean isFileSystem() {
        return type().equals(FILESYSTEM);
    }

    /** This configuration with only the properties that are safe to show, and with URIs redacted. */
    public CatalogConfig withoutSecrets() {
        Map<String, String> shown = new TreeMap<>(properties);
        shown.keySet().removeIf(key -> !Secrets.isHarmless(key));
        shown.replaceAll((key, value) -> Secrets.redact(value));
        return new CatalogConfig(name, shown);
    }

    /**
     * Whether {@code shown} describes this very catalog and not another server. It comes from a table's options, in
     * which secrets are redacted or omitted.
     */
    public boolean isShownAs(CatalogConfig shown) {
        return name.equals(shown.name)
                && shown.properties
                        .keySet()
                        .containsAll(withoutSecrets().properties.keySet())
                && shown.properties.entrySet().stream()
                        .allMatch(entry -> properties.containsKey(entry.getKey())
                                && Secrets.matchesRedacted(entry.getValue(), properties.get(entry.getKey())));
    }

    public CatalogConfig with(Map<String, String> more) {
        Map<String, String> all = new HashMap<>(properties);
        all.putAll(more);
        return new CatalogConfig(name, all);
    }

    /** Wraps a catalog's failure in an exception without secrets. The cause is dropped if it contains one. */
    public RuntimeException failure(String action, Throwable cause) {
        String reason = cause instanceof CatalogFileIO.UnreadableMetadata
                ? String.valueOf(cause.getMessage())
                : cause.toString();
        String advice = advice(cause);
        String message =
                "Cannot %s in catalog '%s': %s%s".formatted(action, name, Secrets.hide(reason, properties), advice);
        if (Secrets.containsSecret(cause, properties)) {
            return new TableException(message);
        }
        if (advice.isEmpty()) {
            return new TableException(message, cause);
        }
        // The SQL client shows only the last cause in a stack trace, even a suppressed one, and would hide the advice.
        LoggerFactory.getLogger(CatalogConfig.class).info(message, cause);
        return new TableException(message);
    }

    @Override
    public String toString() {
        return name;
    }

    String type() {
        String type = properties.containsKey(CatalogProperties.CATALOG_IMPL)
                ? CUSTOM
                : properties.getOrDefault(TYPE, FILESYSTEM);
        return type.equals(HADOOP) ? FILESYSTEM : type;
    }

    /** Names the service and the options to check, unless the failure is one of storage, which names its own. */
    private String advice(Throwable cause) {
        if (ExceptionUtils.findThrowable(cause, CatalogFileIO.UnreadableMetadata.class)
                .isPresent()) {
            return "";
        }
        return switch (type()) {
            case GLUE ->
                ExceptionUtils.findThrowable(cause, SdkException.class).isEmpty()
                        ? ""
                        : ". Check 'client.region', 'glue.endpoint', and 'client.access-key-id' or the identity's permissions in AWS Glue";
            case REST ->
                Stream.of(RESTException.class, SdkException.class).noneMatch(type -> type.isInstance(cause))
                                || cause instanceof BadRequestException
                        ? ""
                        : ". Check 'uri' and 'warehouse' of the REST catalog, and its 'token', 'credential' or 'rest.' options";
            case HIVE ->
                ExceptionUtils.stringifyException(cause).contains("TTransportException")
                        ? ". Check 'uri', and that the Hive metastore is running"
                        : "";
            default -> "";
        };
    }

    private void require(String... keys) {
        for (String key : keys) {
            if (properties.getOrDefault(key, "").isBlank()) {
                throw new ValidationException("Invalid options of catalog '%s': a %s catalog needs '%s'. Set it."
                        .formatted(name, type(), key));
            }
        }
    }
}
