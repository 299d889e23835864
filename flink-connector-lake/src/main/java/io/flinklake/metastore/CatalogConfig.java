package io.flinklake.metastore;

import java.io.Serializable;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.CatalogProperties;

/**
 * How any process opens an Iceberg catalog.
 *
 * @param name a JDBC catalog keeps its tables under it
 * @param properties Iceberg's, with {@code catalog-type} or {@code catalog-impl}. They may hold secrets
 */
public record CatalogConfig(String name, Map<String, String> properties) implements Serializable {
    public static final String TYPE = "catalog-type";
    public static final String FILESYSTEM = "filesystem";
    static final String REST = "rest";
    static final String JDBC = "jdbc";
    private static final String CUSTOM = "custom";

    public CatalogConfig {
        properties = Map.copyOf(properties);
    }

    /** Refuses properties that describe no catalog. It reaches none. */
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
            default ->
                throw new ValidationException(
                        "Invalid value '%s' for option 'catalog-type'. Use filesystem, rest or jdbc, or set 'catalog-impl'."
                                .formatted(type()));
        }
        if (isFileSystem() && properties.containsKey(CatalogProperties.URI)) {
            throw new ValidationException(
                    "Invalid option 'uri': a file-system catalog has none. Set 'catalog-type' to rest or jdbc.");
        }
    }

    public boolean isFileSystem() {
        return type().equals(FILESYSTEM);
    }

    /** The properties that may be shown. */
    public CatalogConfig withoutSecrets() {
        Map<String, String> shown = new TreeMap<>(properties);
        shown.keySet().removeIf(key -> !Secrets.isHarmless(key));
        shown.replaceAll((key, value) -> Secrets.redact(value));
        return new CatalogConfig(name, shown);
    }

    /** Whether a table's options, in which secrets are hidden or left out, describe this catalog and no other server. */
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

    /** What to throw for a catalog's failure: it keeps the cause unless that tells a secret. */
    public RuntimeException failure(String action, Throwable cause) {
        return Secrets.failure("Cannot " + action + " in catalog '" + name + "'", cause, properties);
    }

    @Override
    public String toString() {
        return name;
    }

    String type() {
        return properties.containsKey(CatalogProperties.CATALOG_IMPL)
                ? CUSTOM
                : properties.getOrDefault(TYPE, FILESYSTEM);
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
