package io.flinklake.planner.catalog;

import io.flinklake.catalog.definition.ForeignQuery;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlCall;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlJoin;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlNodeList;
import org.apache.calcite.sql.SqlOrderBy;
import org.apache.calcite.sql.SqlSelect;
import org.apache.calcite.sql.SqlWith;
import org.apache.calcite.sql.SqlWithItem;
import org.apache.calcite.sql.parser.SqlParserPos;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.operations.Operation;
import org.apache.flink.table.operations.QueryOperation;
import org.apache.flink.table.planner.parse.CalciteParser;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.apache.flink.table.utils.EncodingUtils;
import org.jspecify.annotations.Nullable;

/** Translates the query of a view that another engine has written, or refuses it by name. */
public final class ForeignViews {
    /** The constructs in a FROM clause whose first operand is a table. */
    private static final Set<SqlKind> WRAPPERS = Set.of(
            SqlKind.AS,
            SqlKind.TABLE_REF,
            SqlKind.SNAPSHOT,
            SqlKind.TABLESAMPLE,
            SqlKind.MATCH_RECOGNIZE,
            SqlKind.PIVOT,
            SqlKind.UNPIVOT,
            SqlKind.LATERAL);

    private ForeignViews() {}

    public static List<Operation> parse(
            ForeignQuery query, Function<String, List<Operation>> translator, CalciteParser syntax) {
        QueryOperation parsed;
        try {
            List<SqlIdentifier> tables = new ArrayList<>();
            findTables(syntax.parse(query.sql()), false, Set.of(), tables);
            parsed = (QueryOperation) translator.apply(qualified(query, tables)).get(0);
        } catch (RuntimeException e) {
            throw new ValidationException(
                    refusal(
                            query,
                            "Flink cannot translate it ("
                                    + String.valueOf(e.getMessage())
                                            .lines()
                                            .findFirst()
                                            .orElse("") + ")"),
                    e);
        }
        List<Column> columns = parsed.getResolvedSchema().getColumns();
        if (columns.size() != query.types().size()) {
            throw new ValidationException(refusal(
                    query,
                    "it has %s columns, but its query now gives %s"
                            .formatted(query.types().size(), columns.size())));
        }
        for (int i = 0; i < columns.size(); i++) {
            LogicalType ours = columns.get(i).getDataType().getLogicalType();
            LogicalType theirs = LogicalTypeParser.parse(query.types().get(i), ForeignViews.class.getClassLoader());
            if (!agree(ours, theirs)) {
                throw new ValidationException(refusal(
                        query,
                        "column %s is %s there but %s in Flink, so the values could differ"
                                .formatted(i + 1, theirs, ours.copy(true))));
            }
        }
        return List.of(parsed);
    }

    /** A different type shows an operator with another meaning, as when one engine divides integers and the other does not. */
    private static boolean agree(LogicalType ours, LogicalType theirs) {
        if (ours instanceof DecimalType one && theirs instanceof DecimalType other) {
            return one.getScale() == other.getScale();
        }
        return ours.is(theirs.getTypeRoot())
                || (ours.isAnyOf(LogicalTypeRoot.TINYINT, LogicalTypeRoot.SMALLINT)
                        && theirs.is(LogicalTypeRoot.INTEGER))
                || Stream.of(LogicalTypeFamily.CHARACTER_STRING, LogicalTypeFamily.BINARY_STRING)
                        .anyMatch(family -> ours.is(family) && theirs.is(family));
    }

    /** Collects the names of tables that lack a catalog. {@code local} has the names that a WITH has defined. */
    private static void findTables(
            @Nullable SqlNode node, boolean isTable, Set<String> local, List<SqlIdentifier> found) {
        if (node instanceof SqlIdentifier name
                && isTable
                && name.names.size() < 3
                && !(name.isSimple() && local.contains(name.getSimple()))) {
            found.add(name);
        } else if (node instanceof SqlNodeList list) {
            list.forEach(each -> findTables(each, false, local, found));
        } else if (node instanceof SqlWith with) {
            Set<String> defined = new HashSet<>(local);
            for (SqlNode item : with.withList) {
                findTables(((SqlWithItem) item).query, false, defined, found);
                defined.add(((SqlWithItem) item).name.getSimple());
            }
            findTables(with.body, false, defined, found);
        } else if (node instanceof SqlOrderBy sorted && sorted.query instanceof SqlWith with) {
            // The parser puts an ORDER BY around the WITH whose names it may use.
            findTables(
                    new SqlWith(with.getParserPosition(), with.withList, SqlNodeList.of(with.body, sorted.orderList)),
                    false,
                    local,
                    found);
        } else if (node instanceof SqlCall call) {
            List<SqlNode> operands = call.getOperandList();
            for (int i = 0; i < operands.size(); i++) {
                findTables(operands.get(i), isTablePosition(call, i, isTable), local, found);
            }
        }
    }

    @SuppressWarnings("ReferenceEquality") // Operands are told apart by identity.
    private static boolean isTablePosition(SqlCall call, int operand, boolean isTable) {
        SqlNode node = call.getOperandList().get(operand);
        if (call instanceof SqlSelect select) {
            return node == select.getFrom();
        } else if (call instanceof SqlJoin join) {
            return node == join.getLeft() || node == join.getRight();
        }
        return operand == 0
                && (call.getKind() == SqlKind.EXPLICIT_TABLE || (isTable && WRAPPERS.contains(call.getKind())));
    }

    private static String qualified(ForeignQuery query, List<SqlIdentifier> tables) {
        String[] lines = query.sql().split("\\r\\n|\\r|\\n", -1);
        tables.sort(Comparator.comparingInt(
                        (SqlIdentifier name) -> name.getParserPosition().getColumnNum())
                .reversed());
        for (SqlIdentifier name : tables) {
            SqlParserPos at = name.getComponentParserPosition(0);
            String prefix = EncodingUtils.escapeIdentifier(query.catalog()) + "."
                    + (name.isSimple() ? EncodingUtils.escapeIdentifier(query.database()) + "." : "");
            lines[at.getLineNum() - 1] = new StringBuilder(lines[at.getLineNum() - 1])
                    .insert(at.getColumnNum() - 1, prefix)
                    .toString();
        }
        return String.join("\n", lines);
    }

    private static String refusal(ForeignQuery query, String reason) {
        return "Cannot read view %s, which is written in the dialect '%s': %s. Create a view in Flink's SQL."
                .formatted(query.view(), query.dialect(), reason);
    }
}
