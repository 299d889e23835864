package io.flinklake.planner.workaround;

import io.flinklake.planner.LakeScans;
import io.flinklake.planner.ScanNodes;
import java.util.List;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.Snapshot;
import org.apache.calcite.rel.hint.RelHint;
import org.apache.flink.table.api.config.LookupJoinHintOptions;
import org.apache.flink.table.planner.hint.JoinStrategy;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalTableSourceScan;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;

/**
 * Makes a lake table offer an asynchronous lookup to the joins whose hint asks for one. Flink does not show a source the
 * hint, and uses such a lookup whenever it is offered. For a key that is cached, that is the slower way.
 */
public final class AsyncLookups {
    private AsyncLookups() {}

    public static RelNode apply(RelNode root, FlinkOptimizeContext context) {
        return LakeScans.rewrite(root, node -> {
            if (!(node instanceof Join join
                    && join.getRight() instanceof Snapshot lookup
                    && join.getHints().stream().anyMatch(AsyncLookups::asksForAsync))) {
                return node;
            }
            RelNode side = LakeScans.rewrite(
                    lookup,
                    part -> part instanceof FlinkLogicalTableSourceScan scan && LakeScans.readsLake(scan)
                            ? ScanNodes.withAsyncLookup(scan)
                            : part);
            return join.copy(join.getTraitSet(), List.of(join.getLeft(), side));
        });
    }

    private static boolean asksForAsync(RelHint hint) {
        return JoinStrategy.isLookupHint(hint.hintName)
                && Boolean.parseBoolean(hint.kvOptions.get(LookupJoinHintOptions.ASYNC_LOOKUP.key()));
    }
}
