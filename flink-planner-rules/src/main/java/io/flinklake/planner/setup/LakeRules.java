package io.flinklake.planner.setup;

import io.flinklake.planner.changelog.StreamExecSplitKeyChanges;
import io.flinklake.planner.waterline.rule.RetentionRules;
import java.util.function.BiConsumer;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.planner.calcite.CalciteConfig;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNode;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNodeMetadata;
import org.apache.flink.table.planner.plan.utils.ExecNodeMetadataUtil;
import org.apache.flink.table.planner.utils.TableConfigUtils;
import org.jspecify.annotations.Nullable;

/** Adds our rules to a session's planner configuration, on top of any that its user has set. */
public final class LakeRules implements BiConsumer<TableConfig, @Nullable String> {
    /** Installs the rules. {@code whyInactive} is the reason why the session lacks our statements, or null. */
    @Override
    public void accept(TableConfig config, @Nullable String whyInactive) {
        CalciteConfig current = TableConfigUtils.getCalciteConfig(config);
        if (!(current instanceof LakeCalciteConfig)) {
            RetentionRules.execNodes().forEach(LakeRules::register);
            register(StreamExecSplitKeyChanges.class);
            config.setPlannerConfig(new LakeCalciteConfig(current, config, whyInactive));
        }
    }

    /**
     * Registers an exec node, so that Flink can write and read it in compiled plans. Flink offers only a test hook for
     * that.
     */
    private static synchronized void register(Class<? extends ExecNode<?>> node) {
        ExecNodeMetadata name = ExecNodeMetadataUtil.latestAnnotation(node);
        if (ExecNodeMetadataUtil.retrieveExecNode(name.name(), name.version()) == null) {
            ExecNodeMetadataUtil.addTestNode(node);
        }
        ExecNodeMetadataUtil.execNodes().add(node);
    }
}
