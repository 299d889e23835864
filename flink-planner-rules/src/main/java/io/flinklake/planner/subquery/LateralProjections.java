package io.flinklake.planner.subquery;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.plan.Strong;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Correlate;
import org.apache.calcite.rel.core.Filter;
import org.apache.calcite.rel.core.JoinRelType;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rel.core.TableFunctionScan;
import org.apache.calcite.rel.core.Uncollect;
import org.apache.calcite.rel.logical.LogicalFilter;
import org.apache.calcite.rel.logical.LogicalProject;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.util.ImmutableBitSet;

/**
 * Moves the SELECT list of a LATERAL subquery over UNNEST or a table function above the join. Flink keeps only the
 * subquery's WHERE, and emits the function's own columns in place of the SELECT list (FLINK-36472).
 */
final class LateralProjections {
    private LateralProjections() {}

    /** The join itself if its right side computes nothing from a function's columns. */
    static RelNode pullUp(Correlate join) {
        RelNode right = join.getRight();
        if (!join.getJoinType().projectsRight() || !computes(right)) {
            return join;
        }
        RelNode left = join.getLeft();
        RelNode below = pullUp(join.copy(join.getTraitSet(), List.of(left, right.getInput(0))));
        int width = DependentJoin.width(left);
        RexBuilder builder = join.getCluster().getRexBuilder();
        // Above a LEFT JOIN the columns have become nullable.
        RexShuttle onJoin = new RexShuttle() {
            @Override
            public RexNode visitInputRef(RexInputRef column) {
                return builder.makeInputRef(below, width + column.getIndex());
            }

            @Override
            public RexNode visitCall(RexCall call) {
                RexCall moved = (RexCall) super.visitCall(call);
                boolean nullable = call.getType().isNullable() || join.getJoinType() == JoinRelType.LEFT;
                return moved.clone(
                        builder.getTypeFactory().createTypeWithNullability(call.getType(), nullable),
                        moved.getOperands());
            }
        };
        ImmutableBitSet all = ImmutableBitSet.range(DependentJoin.width(right.getInput(0)));
        if (join.getJoinType() == JoinRelType.LEFT
                && !(right instanceof Project project
                        && project.getProjects().stream().allMatch(value -> Strong.isNull(value, all)))) {
            throw new DependentJoin.UnsupportedShape(
                    "it is the right side of a LEFT JOIN, and computes columns from UNNEST or a table function");
        }
        if (right instanceof Filter filter) {
            return LogicalFilter.create(
                    below, Correlations.onInput(filter.getCondition().accept(onJoin), left));
        }
        List<RexNode> values = new ArrayList<>(DependentJoin.columns(below, 0, width));
        ((Project) right).getProjects().forEach(value -> values.add(Correlations.onInput(value.accept(onJoin), left)));
        return RelOptUtil.createCastRel(
                LogicalProject.create(
                        below, List.of(), values, join.getRowType().getFieldNames(), Set.of()),
                join.getRowType(),
                true);
    }

    /** Whether the plan is a function beneath filters and projections, of which one does more than rename. */
    private static boolean computes(RelNode plan) {
        boolean computes = false;
        RelNode node = plan;
        while (node instanceof Filter || (node instanceof Project project && !project.containsOver())) {
            if (Correlations.expressions(node).stream()
                    .flatMap(Correlations::subqueries)
                    .findAny()
                    .isPresent()) {
                return false;
            }
            computes |= node instanceof Project project && !isRenaming(project);
            node = node.getInput(0);
        }
        return computes && (node instanceof Uncollect || node instanceof TableFunctionScan);
    }

    private static boolean isRenaming(Project project) {
        return project.getProjects()
                .equals(DependentJoin.columns(project.getInput(), 0, DependentJoin.width(project.getInput())));
    }
}
