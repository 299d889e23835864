package io.flinklake.bootstrap;

import io.flinklake.table.PlannerExtension;
import org.apache.flink.table.api.TableConfig;

/** The service through which the table factory adds our rules to a session, whatever the order of the jars. */
public final class RuleInstaller implements PlannerExtension {
    @Override
    public Status install(TableConfig config) {
        return PlannerClasses.create("io.flinklake.planner.LakeRules", PlannerExtension.class)
                .install(config);
    }
}
