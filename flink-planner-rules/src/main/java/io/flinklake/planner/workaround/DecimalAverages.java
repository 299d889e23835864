package io.flinklake.planner.workaround;

import io.flinklake.planner.LakeScans;
import java.util.List;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rel.core.Exchange;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexProgram;
import org.apache.calcite.rex.RexProgramBuilder;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalCalc;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalGroupAggregateBase;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.apache.flink.table.planner.utils.JavaScalaConversionUtil;

/**
 * Hides an AVG of decimals from Flink's push-down rule, which fails on it before it asks the source. That rule skips a
 * Calc that has a condition, so this inserts one that is always true.
 */
public final class DecimalAverages {
    private DecimalAverages() {}

    public static RelNode shield(RelNode root, FlinkOptimizeContext context) {
        return LakeScans.rewrite(
                root,
                node -> node instanceof BatchPhysicalGroupAggregateBase aggregate
                                && !aggregate.isFinal()
                                && JavaScalaConversionUtil.toJava(aggregate.getAggCallList()).stream()
                                        .anyMatch(call -> call.getAggregation().getKind() == SqlKind.AVG
                                                && call.getType().getSqlTypeName() == SqlTypeName.DECIMAL)
                        ? withCondition(node)
                        : node);
    }

    private static RelNode withCondition(RelNode node) {
        if (LakeScans.tableOf(node) == null) {
            boolean passesOn = node.getInputs().size() == 1
                    && !(node instanceof Exchange)
                    && !(node instanceof Calc calc && calc.getProgram().getCondition() != null);
            RelNode input = passesOn ? withCondition(node.getInput(0)) : null;
            return input == null || input.equals(node.getInput(0))
                    ? node
                    : node.copy(node.getTraitSet(), List.of(input));
        }
        RexBuilder builder = node.getCluster().getRexBuilder();
        RexProgramBuilder program = new RexProgramBuilder(node.getRowType(), builder);
        program.addIdentity();
        program.addCondition(builder.makeLiteral(true));
        RexProgram always = program.getProgram(false);
        return new BatchPhysicalCalc(node.getCluster(), node.getTraitSet(), node, always, node.getRowType());
    }
}
