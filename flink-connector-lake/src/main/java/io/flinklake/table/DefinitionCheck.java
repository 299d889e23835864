package io.flinklake.table;

import io.flinklake.table.options.CatalogOptions;
import io.flinklake.table.options.LakeOptions;
import io.flinklake.table.options.StoredProperties;
import io.flinklake.table.options.TableDefinition;
import io.flinklake.write.plan.StoredDefinition;
import io.flinklake.write.plan.WaterlineRules;
import io.flinklake.write.plan.WriteRequest;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.factories.FactoryUtil;

/** Validates a DDL that a catalog is about to store, with the same checks as the connector's table factory. */
public final class DefinitionCheck {
    private DefinitionCheck() {}

    /** Validates the DDL while ignoring its location options. The result has only a placeholder location. */
    static TableDefinition definition(ObjectIdentifier name, ResolvedCatalogTable table) {
        Map<String, String> options = new HashMap<>(table.getOptions());
        options.keySet().removeIf(CatalogOptions::covers);
        options.put(LakeOptions.PATH.key(), "file:/");
        StoredProperties.listUserDefined(options)
                .ifPresent(list -> options.put(CatalogOptions.USER_PROPERTIES.key(), list));
        return TableDefinition.of(
                new LakeTableFactory(),
                new FactoryUtil.DefaultDynamicTableContext(
                        name,
                        table.copy(options),
                        Map.of(),
                        new Configuration(),
                        DefinitionCheck.class.getClassLoader(),
                        false));
    }

    public static StoredDefinition of(ObjectIdentifier name, ResolvedCatalogTable table) {
        TableDefinition definition = definition(name, table);
        return new StoredDefinition(
                definition.location(),
                new WriteRequest(
                        definition.declared(),
                        definition.options().get(LakeOptions.FORMAT_VERSION),
                        definition.sortBy(),
                        definition.tableProperties(),
                        new WriteRequest.Insert(WriteRequest.Mode.APPEND, Map.of(), Set.of(), ZoneOffset.UTC),
                        new WaterlineRules.Request(definition.waterline(), WaterlineRules.Late.REFUSE),
                        definition.partitioning()));
    }
}
