package io.flinklake.catalog.definition;

import io.flinklake.metastore.CatalogConfig;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogPropertiesUtil;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogBaseTable;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.expressions.DefaultSqlFactory;
import org.apache.iceberg.util.JsonUtil;
import org.jspecify.annotations.Nullable;

/** The tables of other connectors, each as a JSON object of the properties that Flink makes of it. */
final class ConnectorTables extends FileStore {
    ConnectorTables(CatalogConfig config) {
        super(new DefinitionFiles(config, "tables"));
    }

    @Override
    CatalogBaseTable parse(ObjectPath path, String text) {
        return JsonUtil.parse(
                text,
                json -> CatalogPropertiesUtil.deserializeCatalogTable(JsonUtil.getStringMap("definition", json))
                        .copy(JsonUtil.getStringMap("options", json)));
    }

    /** The options are stored apart, because Flink would lose those that are named like its own properties, such as {@code schema-name}. */
    @Override
    String format(ObjectPath path, ResolvedCatalogBaseTable<?> definition, @Nullable String old) {
        ResolvedCatalogTable table = (ResolvedCatalogTable) definition;
        StoredSecrets.checkOptions(path, table.getOptions());
        return JsonUtil.generate(
                json -> {
                    json.writeStartObject();
                    JsonUtil.writeStringMap(
                            "definition",
                            new TreeMap<>(CatalogPropertiesUtil.serializeCatalogTable(
                                    table.copy(Map.of()), DefaultSqlFactory.INSTANCE)),
                            json);
                    JsonUtil.writeStringMap("options", new TreeMap<>(table.getOptions()), json);
                    json.writeEndObject();
                },
                true);
    }
}
