package io.flinklake.table.options;

import static org.apache.flink.configuration.ConfigOptions.key;

import io.flinklake.io.store.StoreKind;
import io.flinklake.metastore.CatalogConfig;
import io.flinklake.metastore.TableLocation;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.iceberg.util.PropertyUtil;

/** The options that name a table of a catalog, in place of {@code path}. */
public final class CatalogOptions {
    public static final ConfigOption<String> TYPE =
            text(CatalogConfig.TYPE, "filesystem (or hadoop), rest, glue, hive or jdbc.");
    public static final ConfigOption<String> IMPL = text("catalog-impl", "The class of another Iceberg catalog.");
    public static final ConfigOption<String> URI =
            text("uri", "The address of a REST server, a Hive metastore or a database.");
    public static final ConfigOption<String> WAREHOUSE = text("warehouse", "Where the catalog keeps new tables.");
    public static final ConfigOption<String> NAME = text("catalog-name", "The catalog's name in Iceberg.");
    public static final ConfigOption<String> DATABASE = text("catalog-database", "The table's database.");
    public static final ConfigOption<String> TABLE = text("catalog-table", "The table's name in its database.");

    public static final ConfigOption<String> SOURCE = text(
            "catalog-secrets-from", "The Flink catalog whose hidden properties the table uses. A catalog sets it.");
    public static final ConfigOption<String> USER_PROPERTIES =
            text("catalog-user-properties", "The options that are a user's own table properties. A catalog sets it.");

    public static final ConfigOption<String> MATERIALIZED =
            text("catalog-materialized", "Marks a materialized table. A catalog sets it.");

    /** The prefix of the options that pass any other property on to the catalog. */
    public static final String PREFIX = "catalog.";

    public static final Set<ConfigOption<?>> ALL =
            Set.of(TYPE, IMPL, URI, WAREHOUSE, NAME, DATABASE, TABLE, SOURCE, USER_PROPERTIES, MATERIALIZED);

    private static final Set<String> UNPREFIXED = Set.of(TYPE.key(), IMPL.key(), URI.key(), WAREHOUSE.key());

    /** The default catalog name. It matters because a JDBC catalog stores its name with each table. */
    private static final String DEFAULT_NAME = "lake";

    private CatalogOptions() {}

    /** Whether an option is one of the catalog options, either by name or by {@link #PREFIX}. */
    public static boolean covers(String option) {
        return option.startsWith(PREFIX)
                || ALL.stream().anyMatch(each -> each.key().equals(option));
    }

    /** Returns the options that locate a table of this catalog. They hold no secrets: see {@link SessionSecrets}. */
    public static Map<String, String> of(
            String flinkCatalog, SessionSecrets.Offer offer, String database, String table) {
        Map<String, String> options = new TreeMap<>();
        CatalogConfig catalog = offer.written().withoutSecrets();
        catalog.properties()
                .forEach((name, value) -> options.put(UNPREFIXED.contains(name) ? name : PREFIX + name, value));
        if (!catalog.equals(offer.whole())) {
            options.put(SOURCE.key(), flinkCatalog);
        }
        options.put(NAME.key(), catalog.name());
        options.put(DATABASE.key(), database);
        options.put(TABLE.key(), table);
        return options;
    }

    /** Returns the location of a DDL's table, from either its catalog options or its path. */
    public static TableLocation location(DynamicTableFactory.Context context) {
        return table(context).onBranch(context.getCatalogTable().getOptions().get(LakeOptions.BRANCH.key()));
    }

    private static TableLocation table(DynamicTableFactory.Context context) {
        Map<String, String> options = context.getCatalogTable().getOptions();
        String path = options.get(LakeOptions.PATH.key());
        String own = options.keySet().stream()
                .filter(option -> covers(option) && !option.equals(USER_PROPERTIES.key()))
                .sorted()
                .findFirst()
                .orElse(null);
        if (path != null && own != null) {
            throw new ValidationException(
                    "Invalid options 'path' and '%s'. Name a table by its path or by its catalog, not both."
                            .formatted(own));
        }
        if (path != null) {
            Map<String, String> storage =
                    new HashMap<>(SessionSecrets.of(context.getConfiguration(), SessionSecrets.bucketOf(path)));
            storage.putAll(options);
            return TableLocation.ofPath(path, storage);
        }
        options.keySet().stream()
                .filter(StoreKind::isOption)
                .filter(option -> !StoredProperties.isListed(option, options))
                .sorted()
                .findFirst()
                .ifPresent(option -> {
                    throw new ValidationException(
                            "Invalid option '%1$s': only a table with a 'path' takes it. Set it on the catalog, or as 'catalog.%1$s'."
                                    .formatted(option));
                });
        String database = options.get(DATABASE.key());
        String table = options.get(TABLE.key());
        if (database == null || table == null) {
            throw new ValidationException(
                    "Invalid options: required options are missing. Set 'path', or a catalog's options with 'catalog-database' and 'catalog-table'.");
        }
        return TableLocation.inCatalog(catalog(context), database, table);
    }

    /** The catalog of a table that has no path, with its secrets. */
    static CatalogConfig catalog(DynamicTableFactory.Context context) {
        Map<String, String> options = context.getCatalogTable().getOptions();
        Map<String, String> properties = new HashMap<>(PropertyUtil.propertiesWithPrefix(options, PREFIX));
        UNPREFIXED.stream().filter(options::containsKey).forEach(key -> properties.put(key, options.get(key)));
        CatalogConfig shown = new CatalogConfig(options.getOrDefault(NAME.key(), DEFAULT_NAME), properties);
        // The identifier of an anonymous table has no catalog part.
        List<String> name = context.getObjectIdentifier().toList();
        CatalogConfig whole = SessionSecrets.complete(
                shown, options.getOrDefault(SOURCE.key(), name.size() == 3 ? name.get(0) : ""), context);
        return CatalogConfig.of(whole.name(), whole.properties());
    }

    private static ConfigOption<String> text(String name, String description) {
        return key(name).stringType().noDefaultValue().withDescription(description);
    }
}
