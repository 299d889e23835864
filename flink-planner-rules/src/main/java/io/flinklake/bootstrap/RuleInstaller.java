package io.flinklake.bootstrap;

import io.flinklake.table.PlannerExtension;
import java.util.function.BiConsumer;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.TableEnvironment;
import org.jspecify.annotations.Nullable;

/** The service through which the table factory adds our rules to a session, whatever the order of the jars. */
public final class RuleInstaller implements PlannerExtension {
    @Override
    @SuppressWarnings("unchecked") // The class is loaded by name.
    public Status install(TableConfig config) {
        BiConsumer<TableConfig, @Nullable String> rules =
                PlannerClasses.create("io.flinklake.planner.setup.LakeRules", BiConsumer.class);
        rules.accept(config, Activation.whyInactive(config));
        return Status.ACTIVE;
    }

    @Override
    public TableEnvironment newSession(EnvironmentSettings settings) {
        return LakeEnvironment.create(settings);
    }
}
