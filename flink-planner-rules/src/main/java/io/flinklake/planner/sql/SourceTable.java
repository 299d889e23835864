package io.flinklake.planner.sql;

import static org.apache.calcite.sql.parser.SqlParserPos.ZERO;

import java.util.List;
import java.util.function.Supplier;
import org.apache.calcite.sql.SqlCall;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.validate.SqlValidatorUtil;
import org.apache.flink.table.planner.calcite.FlinkPlannerImpl;
import org.jspecify.annotations.Nullable;

/**
 * The source of a MERGE, which follows USING.
 *
 * @param from creates a fresh syntax tree of the source, as an item of FROM
 * @param alias the name by which expressions refer to the source
 */
record SourceTable(Supplier<SqlNode> from, String alias, List<String> columns) {
    private static final String UNNAMED = "$lake_source";

    static SourceTable of(Supplier<SqlNode> written, FlinkPlannerImpl flink) {
        String name = name(written.get());
        Supplier<SqlNode> from = name == null ? () -> SqlValidatorUtil.addAlias(written.get(), UNNAMED) : written;
        SqlNode all = flink.validate(SqlTrees.select(List.of(SqlIdentifier.star(ZERO)), from.get(), null));
        List<String> columns =
                flink.getOrCreateSqlValidator().getValidatedNodeType(all).getFieldNames();
        return new SourceTable(from, name == null ? UNNAMED : name, columns);
    }

    private static @Nullable String name(SqlNode item) {
        return item.getKind() == SqlKind.SNAPSHOT || item.getKind() == SqlKind.TABLE_REF
                ? name(((SqlCall) item).operand(0))
                : SqlValidatorUtil.alias(item);
    }
}
