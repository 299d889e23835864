package io.flinklake.planner.sql;

import io.flinklake.catalog.FieldChange;
import io.flinklake.catalog.LakeCatalog;
import java.util.List;
import java.util.function.Function;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.SqlParserException;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.api.internal.TableResultImpl;
import org.apache.flink.table.api.internal.TableResultInternal;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ContextResolvedTable;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.operations.Operation;
import org.apache.flink.table.operations.ddl.AlterTableOperation;
import org.jspecify.annotations.Nullable;

/** {@code ALTER TABLE t RENAME a.b TO c} and {@code ALTER TABLE t DROP a.b}, which Flink refuses for nested fields. */
final class FieldAlteration extends AlterTableOperation {
    private final CatalogTable altered;
    private final FieldChange change;

    private FieldAlteration(ObjectIdentifier table, CatalogTable altered, FieldChange change) {
        super(table, false);
        this.altered = altered;
        this.change = change;
    }

    /**
     * Returns null for any other statement, and for a table that is not in a lake catalog.
     *
     * @param lakeTable finds a lake table by its name, or returns null
     */
    static @Nullable Operation parse(
            StatementText script, Function<List<Token>, @Nullable ContextResolvedTable> lakeTable) {
        List<Token> name;
        FieldChange change;
        try {
            TokenCursor in = new TokenCursor(script);
            if (!in.accept("ALTER") || !in.accept("TABLE")) {
                return null;
            } else if (in.accept("IF")) {
                in.expect("EXISTS");
            }
            name = in.dottedName("a table");
            change = change(in);
        } catch (SqlParserException e) {
            return null;
        }
        ContextResolvedTable table = change == null ? null : lakeTable.apply(name);
        if (change == null
                || table == null
                || table.isTemporary()
                || !(table.getCatalog().orElse(null) instanceof LakeCatalog)) {
            return null;
        }
        return new FieldAlteration(table.getIdentifier(), altered(table, change), change);
    }

    @Override
    public TableResultInternal execute(Context context) {
        context.getCatalogManager().alterTable(altered, List.of(change), tableIdentifier, false);
        return TableResultImpl.TABLE_RESULT_OK;
    }

    @Override
    public String asSummaryString() {
        return "ALTER TABLE " + tableIdentifier.asSummaryString() + " " + change;
    }

    private static @Nullable FieldChange change(TokenCursor in) {
        boolean renames = in.accept("RENAME");
        if (!renames && !in.accept("DROP")) {
            return null;
        }
        List<String> path = in.dottedName("a field").stream().map(Token::value).toList();
        String newName = null;
        if (renames) {
            in.expect("TO");
            List<String> target =
                    in.dottedName("a name").stream().map(Token::value).toList();
            if (target.size() > 1 && !target.subList(0, target.size() - 1).equals(path.subList(0, path.size() - 1))) {
                return null;
            }
            newName = target.get(target.size() - 1);
        }
        in.expectEnd("a field");
        return path.size() < 2 ? null : new FieldChange(path, newName);
    }

    private static CatalogTable altered(ContextResolvedTable table, FieldChange change) {
        String name = change.path().get(0);
        Column column = table.getResolvedSchema()
                .getColumn(name)
                .filter(Column::isPhysical)
                .orElseThrow(() ->
                        new ValidationException("Cannot alter table %s: it has no stored column '%s'. Check the name."
                                .formatted(table.getIdentifier().asSummaryString(), name)));
        CatalogTable old = table.getTable();
        Schema.Builder schema = Schema.newBuilder();
        for (Schema.UnresolvedColumn each : old.getUnresolvedSchema().getColumns()) {
            if (each.getName().equals(name)) {
                schema.column(
                                name,
                                DataTypes.of(change.applyTo(column.getDataType().getLogicalType())))
                        .withComment(column.getComment().orElse(null));
            } else {
                schema.fromColumns(List.of(each));
            }
        }
        old.getUnresolvedSchema()
                .getWatermarkSpecs()
                .forEach(watermark -> schema.watermark(watermark.getColumnName(), watermark.getWatermarkExpression()));
        old.getUnresolvedSchema()
                .getPrimaryKey()
                .ifPresent(key -> schema.primaryKeyNamed(key.getConstraintName(), key.getColumnNames()));
        return CatalogTable.newBuilder()
                .schema(schema.build())
                .comment(old.getComment())
                .partitionKeys(old.getPartitionKeys())
                .options(old.getOptions())
                .build();
    }
}
