package io.flinklake.planner.sql;

import static java.util.Objects.requireNonNull;
import static org.apache.calcite.sql.fun.SqlStdOperatorTable.COUNT;
import static org.apache.calcite.sql.fun.SqlStdOperatorTable.GREATER_THAN;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelCollations;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.rel.core.Correlate;
import org.apache.calcite.rel.core.Filter;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rel.core.SetOp;
import org.apache.calcite.rel.core.Sort;
import org.apache.calcite.rel.logical.LogicalProject;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.sql.SqlAggFunction;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.type.SqlTypeUtil;

/**
 * Traces the values that an UPDATE or MERGE assigns back into its subqueries and its source, and adds overflow checks
 * to the arithmetic and sums there too. Every node keeps its row type.
 */
final class ValueOrigins {
    /** A decimal SUM has 38 digits, so it takes over 10^10 values of this precision to overflow it. */
    private static final int SAFE_PRECISION = 28;

    private ValueOrigins() {}

    /** Records the input columns that a value reads, each with the assignment that it feeds. */
    static void addInputs(RexNode value, AssignmentExpression assignment, Map<Integer, AssignmentExpression> columns) {
        RelOptUtil.InputFinder.bits(value).forEach(column -> columns.putIfAbsent(column, assignment));
    }

    /** Returns the plan with overflow checks on the output columns that feed an assignment. */
    static RelNode checked(RelNode node, Map<Integer, AssignmentExpression> columns) {
        if (columns.isEmpty()) {
            return node;
        } else if (node instanceof Project project) {
            List<RexNode> values = new ArrayList<>(project.getProjects());
            Map<Integer, AssignmentExpression> inputs = new HashMap<>();
            columns.forEach((column, assignment) -> {
                addInputs(values.get(column), assignment, inputs);
                values.set(column, assignment.withOverflowChecks(values.get(column)));
            });
            return project.copy(node.getTraitSet(), checked(project.getInput(), inputs), values, node.getRowType());
        } else if (node instanceof Aggregate aggregate) {
            return checkedSums(aggregate, columns);
        } else if (node instanceof Join || node instanceof Correlate) {
            int width = node.getInput(0).getRowType().getFieldCount();
            Map<Integer, AssignmentExpression> left = new HashMap<>();
            Map<Integer, AssignmentExpression> right = new HashMap<>();
            columns.forEach((column, assignment) ->
                    (column < width ? left : right).put(column < width ? column : column - width, assignment));
            return node.copy(
                    node.getTraitSet(), List.of(checked(node.getInput(0), left), checked(node.getInput(1), right)));
        } else if (node instanceof Filter || node instanceof Sort || node instanceof SetOp) {
            return node.copy(
                    node.getTraitSet(),
                    node.getInputs().stream()
                            .map(input -> checked(input, columns))
                            .toList());
        }
        return node;
    }

    /**
     * Adds overflow checks to an aggregate's sums. Integers are summed in a wider type. A decimal sum overflows to
     * NULL, so an added COUNT tells an overflow from a sum of no values.
     */
    private static RelNode checkedSums(Aggregate aggregate, Map<Integer, AssignmentExpression> columns) {
        int keys = aggregate.getGroupCount();
        Map<Integer, AssignmentExpression> read = new HashMap<>();
        columns.forEach((column, assignment) -> (column < keys
                        ? List.of(aggregate.getGroupSet().nth(column))
                        : aggregate.getAggCallList().get(column - keys).getArgList())
                .forEach(input -> read.putIfAbsent(input, assignment)));
        RelNode result = aggregate.copy(aggregate.getTraitSet(), List.of(checked(aggregate.getInput(), read)));
        List<Integer> sums = columns.keySet().stream()
                .filter(column -> column >= keys
                        && mayOverflow(aggregate.getAggCallList().get(column - keys), aggregate.getInput()))
                .toList();
        if (sums.isEmpty()) {
            return result;
        }
        RexBuilder builder = aggregate.getCluster().getRexBuilder();
        RelNode rows = result.getInput(0);
        List<RexNode> arguments = new ArrayList<>(builder.identityProjects(rows.getRowType()));
        List<Integer> argumentOfSum = new ArrayList<>();
        for (int column : sums) {
            RexNode value = arguments.get(
                    aggregate.getAggCallList().get(column - keys).getArgList().get(0));
            argumentOfSum.add(arguments.size());
            arguments.add(
                    SqlTypeUtil.isIntType(value.getType())
                            ? AssignmentExpression.widen(value, value.getType(), builder)
                            : value);
        }
        RelNode input = LogicalProject.create(rows, List.of(), arguments, (List<String>) null, Set.of());
        List<AggregateCall> calls = new ArrayList<>(aggregate.getAggCallList());
        for (int i = 0; i < sums.size(); i++) {
            AggregateCall sum = calls.get(sums.get(i) - keys);
            calls.set(sums.get(i) - keys, like(sum, sum.getAggregation(), argumentOfSum.get(i), keys, input));
            calls.add(like(sum, COUNT, argumentOfSum.get(i), keys, input));
        }
        RelNode wide = aggregate.copy(
                aggregate.getTraitSet(), input, aggregate.getGroupSet(), aggregate.getGroupSets(), calls);
        int width = aggregate.getRowType().getFieldCount();
        List<RexNode> values =
                new ArrayList<>(builder.identityProjects(wide.getRowType()).subList(0, width));
        for (int i = 0; i < sums.size(); i++) {
            int column = sums.get(i);
            RexNode count = builder.makeInputRef(wide, width + i);
            RexNode hasValues = builder.makeCall(GREATER_THAN, count, builder.makeZeroLiteral(count.getType()));
            RelDataType type = aggregate.getRowType().getFieldList().get(column).getType();
            values.set(column, requireNonNull(columns.get(column)).checkedSum(values.get(column), type, hasValues));
        }
        return LogicalProject.create(wide, List.of(), values, aggregate.getRowType(), Set.of());
    }

    private static boolean mayOverflow(AggregateCall call, RelNode input) {
        if (call.getAggregation().getKind() != SqlKind.SUM) {
            return false;
        }
        RelDataType type =
                input.getRowType().getFieldList().get(call.getArgList().get(0)).getType();
        return SqlTypeUtil.isIntType(type) || (SqlTypeUtil.isDecimal(type) && type.getPrecision() > SAFE_PRECISION);
    }

    private static AggregateCall like(
            AggregateCall call, SqlAggFunction function, int argument, int keys, RelNode input) {
        return AggregateCall.create(
                function,
                call.isDistinct(),
                false,
                false,
                List.of(),
                List.of(argument),
                call.filterArg,
                null,
                RelCollations.EMPTY,
                keys,
                input,
                null,
                null);
    }
}
