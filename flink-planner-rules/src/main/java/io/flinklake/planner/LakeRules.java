package io.flinklake.planner;

import io.flinklake.table.PlannerExtension;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.planner.calcite.CalciteConfig;
import org.apache.flink.table.planner.utils.TableConfigUtils;

/** Adds our rules to a session's planner configuration, on top of any that its user has set. */
public final class LakeRules implements PlannerExtension {
    @Override
    public Status install(TableConfig config) {
        CalciteConfig current = TableConfigUtils.getCalciteConfig(config);
        if (!(current instanceof LakeCalciteConfig)) {
            config.setPlannerConfig(new LakeCalciteConfig(current, config));
        }
        return Status.ACTIVE;
    }
}
