package io.flinklake.catalog;

import io.flinklake.catalog.definition.StoredSecrets;
import io.flinklake.table.options.CatalogOptions;
import java.lang.reflect.Method;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogMaterializedTable;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.IntervalFreshness;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogMaterializedTable;

/** Stores the query and the refresh status of a materialized table as properties of its Iceberg table. */
final class Materialization {
    private static final String PREFIX = "lake.materialized.";
    private static final String QUERY = PREFIX + "query";
    private static final String FRESHNESS = PREFIX + "freshness";
    private static final String REQUESTED_MODE = PREFIX + "requested-mode";
    private static final String MODE = PREFIX + "mode";
    private static final String STATUS = PREFIX + "status";
    private static final String HANDLER = PREFIX + "handler";
    private static final String HANDLER_TEXT = PREFIX + "handler-description";

    private Materialization() {}

    static boolean isIn(Map<String, String> properties) {
        return properties.containsKey(QUERY);
    }

    /** The definition of the table that holds the rows. */
    static CatalogBaseTable storage(CatalogBaseTable table) {
        if (!(table instanceof ResolvedCatalogMaterializedTable materialized)) {
            return table;
        }
        Map<String, String> options = new HashMap<>(table.getOptions());
        options.remove(CatalogOptions.MATERIALIZED.key());
        return materialized.toResolvedCatalogTable().copy(options);
    }

    /** The properties to set for a definition; none if it is not that of a materialized table. */
    static Map<String, String> toProperties(ObjectPath path, CatalogBaseTable definition) {
        if (!(definition instanceof ResolvedCatalogMaterializedTable table)) {
            return Map.of();
        }
        StoredSecrets.checkQuery(path, table.getDefinitionQuery());
        byte[] handler = table.getSerializedRefreshHandler();
        return Map.of(
                QUERY, table.getDefinitionQuery(),
                FRESHNESS,
                        table.getDefinitionFreshness().getIntervalInt() + " "
                                + table.getDefinitionFreshness().getTimeUnit(),
                REQUESTED_MODE, table.getLogicalRefreshMode().name(),
                MODE, table.getRefreshMode().name(),
                STATUS, table.getRefreshStatus().name(),
                HANDLER, handler == null ? "" : Base64.getEncoder().encodeToString(handler),
                HANDLER_TEXT, table.getRefreshHandlerDescription().orElse(""));
    }

    /** Returns the table as it is, or as a materialized one if its properties say so. */
    static CatalogBaseTable restore(CatalogTable table, Map<String, String> properties) {
        if (!isIn(properties)) {
            return table;
        }
        UnaryOperator<String> stored = name -> properties.getOrDefault(name, "");
        Map<String, String> options = new TreeMap<>(table.getOptions());
        options.put(CatalogOptions.MATERIALIZED.key(), "true");
        String[] freshness = stored.apply(FRESHNESS).split(" ", 2);
        CatalogMaterializedTable.Builder builder = CatalogMaterializedTable.newBuilder()
                .schema(table.getUnresolvedSchema())
                .comment(table.getComment())
                .partitionKeys(table.getPartitionKeys())
                .options(options)
                .definitionQuery(stored.apply(QUERY))
                .freshness(IntervalFreshness.of(freshness[0], IntervalFreshness.TimeUnit.valueOf(freshness[1])))
                .logicalRefreshMode(CatalogMaterializedTable.LogicalRefreshMode.valueOf(stored.apply(REQUESTED_MODE)))
                .refreshMode(CatalogMaterializedTable.RefreshMode.valueOf(stored.apply(MODE)))
                .refreshStatus(CatalogMaterializedTable.RefreshStatus.valueOf(stored.apply(STATUS)));
        if (!stored.apply(HANDLER).isEmpty()) {
            builder.serializedRefreshHandler(Base64.getDecoder().decode(stored.apply(HANDLER)))
                    .refreshHandlerDescription(stored.apply(HANDLER_TEXT));
        }
        setOriginalQuery(builder, stored.apply(QUERY));
        return builder.build();
    }

    /** Flink 2.3 demands the query a second time, through a method that Flink 2.2 lacks. */
    private static void setOriginalQuery(CatalogMaterializedTable.Builder builder, String query) {
        for (Method method : CatalogMaterializedTable.Builder.class.getMethods()) {
            if (method.getName().equals("originalQuery")) {
                try {
                    method.invoke(builder, query);
                } catch (ReflectiveOperationException e) {
                    throw new LinkageError("Cannot describe a materialized table to this version of Flink", e);
                }
            }
        }
    }
}
