package io.flinklake.planner.vector;

import io.flinklake.planner.CompiledPlanCheck;
import io.flinklake.planner.LakeScans;
import io.flinklake.planner.SessionParallelism;
import io.flinklake.table.options.LakeJobOptions;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Join;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.config.ExecutionConfigOptions;
import org.apache.flink.table.planner.hint.JoinStrategy;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.jspecify.annotations.Nullable;

/** The optimizer steps that move work into the scans of a batch plan. One instance serves one run of the optimizer. */
public final class VectorPushDown {
    private boolean hasJoinHints;

    /** Physical joins have no hints, so this step looks at the logical ones. */
    public RelNode noteJoinHints(RelNode root, FlinkOptimizeContext context) {
        hasJoinHints = LakeScans.nodes(root)
                .anyMatch(node -> node instanceof Join join
                        && join.getHints().stream().anyMatch(hint -> JoinStrategy.isJoinStrategy(hint.hintName)));
        return root;
    }

    public RelNode apply(RelNode root, FlinkOptimizeContext context) {
        TableConfig config = context.getTableConfig();
        if (!config.get(LakeJobOptions.VECTORIZATION)
                || LakeScans.nodes(root).noneMatch(node -> LakeScans.tableOf(node) != null)) {
            return root;
        }
        if (CompiledPlanCheck.isCompiling()) {
            return StorableAggregates.apply(root);
        }
        JoinPlanner joins =
                new JoinPlanner(config.get(LakeJobOptions.MAX_JOIN_SIZE).getBytes(), whyNoJoins(config));
        return new ScanFusion(new FragmentBuilder(root, joins, SessionParallelism.of(config))).rewrite(root);
    }

    private @Nullable String whyNoJoins(TableConfig config) {
        if (hasJoinHints) {
            return "the statement has a join hint";
        }
        return config.getOptional(ExecutionConfigOptions.TABLE_EXEC_DISABLED_OPERATORS)
                .filter(names -> names.contains("Join"))
                .map(names -> "'%s' names a join".formatted(ExecutionConfigOptions.TABLE_EXEC_DISABLED_OPERATORS.key()))
                .orElse(null);
    }
}
