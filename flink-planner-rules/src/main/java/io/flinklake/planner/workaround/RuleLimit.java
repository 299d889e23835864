package io.flinklake.planner.workaround;

import io.flinklake.planner.LakeScans;
import java.lang.reflect.Field;
import java.util.List;
import org.apache.calcite.rel.RelNode;
import org.apache.flink.table.planner.plan.optimize.program.FlinkGroupProgram;
import org.apache.flink.table.planner.plan.optimize.program.FlinkHepRuleSetProgram;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeProgram;
import scala.Tuple2;

/**
 * Limits how often the rules of one of Flink's optimizer steps may fire. On a few conditions, Flink's simplifications
 * undo one another for ever. Each of them preserves the plan's meaning, so the step can safely stop at any point.
 */
public record RuleLimit(FlinkOptimizeProgram<?> step) {
    private static final int FIRINGS = 500;
    private static final int FIRINGS_PER_NODE = 20;

    /** Sets the limit according to the plan's size. This runs just before the limited step. */
    public RelNode apply(RelNode root, FlinkOptimizeContext context) {
        int nodes = LakeScans.nodesWithSubqueries(root).size();
        limit(step, LakeScans.touchesLake(root) ? FIRINGS + FIRINGS_PER_NODE * nodes : Integer.MAX_VALUE);
        return root;
    }

    private static void limit(Object program, int firings) {
        if (program instanceof FlinkHepRuleSetProgram<?> rules) {
            rules.setMatchLimit(firings);
        } else if (program instanceof FlinkGroupProgram<?> group) {
            parts(group).forEach(named -> limit(((Tuple2<?, ?>) named)._1(), firings));
        }
    }

    /** Reads a group's named programs by reflection, because there is no getter for them. */
    private static List<?> parts(FlinkGroupProgram<?> group) {
        try {
            Field programs = FlinkGroupProgram.class.getDeclaredField("programs");
            programs.setAccessible(true);
            return (List<?>) programs.get(group);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("Cannot find the steps of a group in the optimizer of this Flink", e);
        }
    }
}
