package io.flinklake.planner.waterline.node;

import java.util.ArrayList;
import java.util.List;
import org.apache.calcite.plan.RelTraitSet;
import org.apache.calcite.rel.RelCollations;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexProgram;
import org.apache.calcite.sql.validate.SqlValidatorUtil;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalCalc;
import org.apache.flink.table.planner.plan.trait.FlinkRelDistribution;
import org.jspecify.annotations.Nullable;

/** Builds the small physical projections that add a time column below an operator, and remove it above. */
public final class Projections {
    private Projections() {}

    public static List<RexNode> of(Calc calc) {
        return calc.getProgram().expandList(calc.getProgram().getProjectList());
    }

    public static @Nullable RexNode condition(Calc calc) {
        RexProgram program = calc.getProgram();
        return program.getCondition() == null ? null : program.expandLocalRef(program.getCondition());
    }

    /** References to all columns of a node. */
    public static List<RexNode> fields(RelNode node) {
        return new ArrayList<>(node.getCluster().getRexBuilder().identityProjects(node.getRowType()));
    }

    /** Builds a projection's program. Columns beyond the given names are added time columns, named {@code $time}. */
    public static RexProgram program(
            RelNode input, List<RexNode> projects, List<String> names, @Nullable RexNode condition) {
        List<String> all = new ArrayList<>(names);
        while (all.size() < projects.size()) {
            all.add("$time");
        }
        return RexProgram.create(
                input.getRowType(),
                projects,
                condition,
                SqlValidatorUtil.uniquify(all, true),
                input.getCluster().getRexBuilder());
    }

    public static RelNode calc(RelNode input, List<RexNode> projects, List<String> names, @Nullable RexNode condition) {
        if (condition == null && projects.equals(fields(input))) {
            // Flink refuses to generate code for an identity projection.
            return input;
        }
        RexProgram program = program(input, projects, names, condition);
        return new StreamPhysicalCalc(input.getCluster(), unordered(input), input, program, program.getOutputRowType());
    }

    public static RelNode append(RelNode input, RexNode value) {
        List<RexNode> projects = fields(input);
        projects.add(value);
        return calc(input, projects, input.getRowType().getFieldNames(), null);
    }

    /** Projects away the column at {@code place} to restore a row type, unless the node has no extra column. */
    public static RelNode without(RelNode node, int place, RelDataType type) {
        if (node.getRowType().getFieldCount() == type.getFieldCount()) {
            return node;
        }
        List<RexNode> projects = fields(node);
        projects.remove(place);
        return calc(node, projects, type.getFieldNames(), null);
    }

    /** Returns a node's traits without distribution and collation, which refer to column positions. */
    public static RelTraitSet unordered(RelNode node) {
        return node.getTraitSet().replace(FlinkRelDistribution.ANY()).replace(RelCollations.EMPTY);
    }
}
