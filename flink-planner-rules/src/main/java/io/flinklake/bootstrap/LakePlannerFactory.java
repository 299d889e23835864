package io.flinklake.bootstrap;

import java.util.Set;
import java.util.function.Function;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.delegation.Planner;
import org.apache.flink.table.delegation.PlannerFactory;

/**
 * Makes planners that know our statements. Flink accepts only one factory of planners, so this one is in no service
 * file of the jar: it stands in for Flink's own, under that one's name or through {@link LakeEnvironment}.
 */
public class LakePlannerFactory implements PlannerFactory {
    @Override
    public String factoryIdentifier() {
        return DEFAULT_IDENTIFIER;
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of();
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of();
    }

    @Override
    @SuppressWarnings("unchecked") // The class is named by a string.
    public Planner create(Context context) {
        Function<Context, Planner> planners =
                PlannerClasses.create("io.flinklake.planner.sql.LakePlanners", Function.class);
        return planners.apply(context);
    }
}
