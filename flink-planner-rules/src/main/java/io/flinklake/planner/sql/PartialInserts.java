package io.flinklake.planner.sql;

import io.flinklake.table.options.LakeOptions;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogManager;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ContextResolvedTable;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.catalog.UniqueConstraint;
import org.apache.flink.table.delegation.Parser;
import org.apache.flink.table.operations.Operation;
import org.apache.flink.util.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/**
 * Lets an INSERT leave out a NOT NULL column of a table whose merge engine keeps the stored value. Flink refuses such a
 * statement, so it is parsed again while a copy of the table with nullable columns stands in. The merge engine then refuses
 * a new key that lacks the value.
 */
final class PartialInserts {
    private static final String FLINKS_REFUSAL = "has no default value and does not allow NULLs";

    private PartialInserts() {}

    /**
     * Parses a statement.
     *
     * @param lakeTable finds a lake table by its name, or returns null
     */
    static List<Operation> parse(
            Parser flink,
            StatementText script,
            CatalogManager catalogs,
            Function<List<Token>, @Nullable ContextResolvedTable> lakeTable) {
        try {
            return flink.parse(script.text());
        } catch (ValidationException e) {
            if (ExceptionUtils.findThrowableWithMessage(e, FLINKS_REFUSAL).isEmpty()) {
                throw e;
            }
            Collection<ContextResolvedTable> targets = mergingTargets(script, lakeTable);
            if (targets.isEmpty()) {
                throw e;
            }
            try {
                targets.forEach(table -> setTemporary(catalogs, table, withNullableColumns(table.getResolvedTable())));
                return flink.parse(script.text());
            } finally {
                targets.forEach(table -> setTemporary(catalogs, table, table.isTemporary() ? table.getTable() : null));
            }
        }
    }

    private static Collection<ContextResolvedTable> mergingTargets(
            StatementText script, Function<List<Token>, @Nullable ContextResolvedTable> lakeTable) {
        Map<ObjectIdentifier, ContextResolvedTable> targets = new HashMap<>();
        for (TokenCursor in = new TokenCursor(script); in.peek().kind() != Token.Kind.END; ) {
            if (in.take().is("INSERT") && (in.accept("INTO") || in.accept("OVERWRITE"))) {
                ContextResolvedTable table = lakeTable.apply(in.dottedName("a table"));
                if (table != null
                        && Configuration.fromMap(table.getTable().getOptions())
                                .get(LakeOptions.MERGE_ENGINE)
                                .mergesColumns()) {
                    targets.put(table.getIdentifier(), table);
                }
            }
        }
        return targets.values();
    }

    private static CatalogTable withNullableColumns(ResolvedCatalogTable table) {
        ResolvedSchema schema = table.getResolvedSchema();
        List<String> key =
                schema.getPrimaryKey().map(UniqueConstraint::getColumns).orElse(List.of());
        List<Column> columns = schema.getColumns().stream()
                .map(column -> column.isPhysical() && !key.contains(column.getName())
                        ? column.copy(column.getDataType().nullable())
                        : column)
                .toList();
        return CatalogTable.newBuilder()
                .schema(Schema.newBuilder()
                        .fromResolvedSchema(new ResolvedSchema(
                                columns,
                                schema.getWatermarkSpecs(),
                                schema.getPrimaryKey().orElse(null),
                                List.of()))
                        .build())
                .partitionKeys(table.getPartitionKeys())
                .options(table.getOptions())
                .build();
    }

    /** Sets the temporary table with a table's name, or removes it if the definition is null. */
    private static void setTemporary(
            CatalogManager catalogs, ContextResolvedTable table, @Nullable CatalogBaseTable definition) {
        catalogs.dropTemporaryTable(table.getIdentifier(), true);
        if (definition != null) {
            catalogs.createTemporaryTable(definition, table.getIdentifier(), false);
        }
    }
}
