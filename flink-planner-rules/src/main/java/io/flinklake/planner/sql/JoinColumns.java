package io.flinklake.planner.sql;

import java.util.List;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlCall;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;

/**
 * An equality between a target column and a source column that is a conjunct of the ON condition. The commit's conflict
 * detection uses these to tell which concurrent changes could have affected the statement.
 */
record JoinColumns(String target, String source) {
    /** Extracts the equalities from a validated condition, in which every column is qualified by its table's alias. */
    static Stream<JoinColumns> in(SqlNode condition, String targetAlias, String sourceAlias) {
        List<SqlNode> operands = condition instanceof SqlCall call ? call.getOperandList() : List.of();
        if (condition.getKind() == SqlKind.AND) {
            return operands.stream().flatMap(operand -> in(operand, targetAlias, sourceAlias));
        } else if (condition.getKind() != SqlKind.EQUALS) {
            return Stream.empty();
        }
        return columnsOf(targetAlias, operands)
                .flatMap(target -> columnsOf(sourceAlias, operands).map(source -> new JoinColumns(target, source)));
    }

    private static Stream<String> columnsOf(String alias, List<SqlNode> operands) {
        return operands.stream()
                .map(operand -> operand instanceof SqlIdentifier name ? name.names : List.<String>of())
                .filter(names -> names.size() == 2 && names.get(0).equals(alias))
                .map(names -> names.get(1));
    }
}
