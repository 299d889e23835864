package io.flinklake.catalog;

import io.flinklake.table.LakeTableFactory;
import io.flinklake.table.options.CatalogOptions;
import io.flinklake.table.options.LakeOptions;
import io.flinklake.table.options.StoredProperties;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.iceberg.TableProperties;

/** Checks that a catalog can store a definition as one of its lake tables, and adjusts its options. */
record StorableTables(LakeCatalog catalog) {
    ResolvedCatalogTable check(ObjectPath path, CatalogBaseTable table) {
        Map<String, String> own = catalog.locationOptions(path);
        String obstacle;
        if (!(Materialization.storage(table) instanceof ResolvedCatalogTable resolved)) {
            obstacle = "the name is that of a lake table, and the definition is not. Drop the table first";
        } else if (!LakeTableFactory.IDENTIFIER.equals(
                table.getOptions().getOrDefault(FactoryUtil.CONNECTOR.key(), LakeTableFactory.IDENTIFIER))) {
            obstacle = "this must be a lake table. Leave 'connector' out";
        } else if (table.getOptions().containsKey(LakeOptions.BRANCH.key())) {
            obstacle = "the option 'branch' would hide its main branch from every user. Give it as a hint";
        } else if (resolved.getOptions().entrySet().stream()
                .anyMatch(option -> leadsElsewhere(option.getKey(), option.getValue(), own))) {
            obstacle =
                    "the options name a path or another catalog, but it places its tables itself. Use CREATE TEMPORARY TABLE, or LIKE with EXCLUDING OPTIONS";
        } else if (resolved.getResolvedSchema()
                .toPhysicalRowDataType()
                .getChildren()
                .isEmpty()) {
            obstacle = "it has no stored column. Declare one";
        } else {
            StoredProperties.checkNoSecrets(resolved.getOptions());
            return resolved;
        }
        throw new ValidationException(
                "Cannot keep %s in catalog '%s': %s.".formatted(path, catalog.getName(), obstacle));
    }

    /**
     * Removes a {@code write.data.path} that CREATE TABLE LIKE has copied from another table, so that the new table
     * gets its own folder. LIKE also copies the options that name that table, which is how we find it.
     */
    ResolvedCatalogTable withoutInheritedDataPath(ObjectPath path, ResolvedCatalogTable table) {
        Map<String, String> options = new HashMap<>(table.getOptions());
        ObjectPath model = new ObjectPath(
                options.getOrDefault(CatalogOptions.DATABASE.key(), path.getDatabaseName()),
                options.getOrDefault(CatalogOptions.TABLE.key(), path.getObjectName()));
        String option = TableProperties.WRITE_DATA_LOCATION;
        return options.containsKey(option)
                        && !model.equals(path)
                        && catalog.isStored(model)
                        && options.remove(
                                option,
                                catalog.location(model).load().properties().get(option))
                ? table.copy(options)
                : table;
    }

    static ResolvedCatalogTable withConnector(ResolvedCatalogTable table) {
        Map<String, String> options = new HashMap<>(table.getOptions());
        options.put(FactoryUtil.CONNECTOR.key(), LakeTableFactory.IDENTIFIER);
        return table.copy(options);
    }

    /**
     * Whether an option points to a path or to another catalog. Options that name another table of this catalog are
     * ignored, because CREATE TABLE LIKE copies them.
     */
    private static boolean leadsElsewhere(String option, String value, Map<String, String> own) {
        boolean namesTable = Stream.of(CatalogOptions.DATABASE, CatalogOptions.TABLE, CatalogOptions.USER_PROPERTIES)
                .anyMatch(each -> each.key().equals(option));
        return option.equals(LakeOptions.PATH.key())
                || (CatalogOptions.covers(option) && !namesTable && !value.equals(own.get(option)));
    }
}
