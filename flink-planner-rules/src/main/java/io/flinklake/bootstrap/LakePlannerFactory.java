package io.flinklake.bootstrap;

import java.util.Locale;
import java.util.Set;
import java.util.function.Function;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.api.SqlDialect;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.delegation.ParserFactory;
import org.apache.flink.table.delegation.Planner;
import org.apache.flink.table.delegation.PlannerFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.planner.loader.PlannerModule;

/**
 * Creates planners that support our statements. Flink accepts only one planner factory, so this one is not listed in
 * the jar's service files. It replaces Flink's factory, either by shadowing that class's name or through
 * {@link LakeEnvironment}.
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
    public Planner create(Context context) {
        TableConfig session = context.getTableConfig();
        admitDialect(session.getSqlDialect());
        try {
            Planner planner = ourPlanner(context);
            Activation.succeeded(session);
            return planner;
        } catch (IncompatiblePlannerException | LinkageError e) {
            // Fall back to Flink's planner: this factory also serves sessions that never use a lake table.
            Activation.failed(session, e);
            return FlinkPlannerFinder.factory().create(context);
        }
    }

    @SuppressWarnings("unchecked") // The class is loaded by name.
    private static Planner ourPlanner(Context context) {
        Function<Context, Planner> planners =
                PlannerClasses.create("io.flinklake.planner.sql.LakePlanners", Function.class);
        Planner planner = planners.apply(context);
        // Link our parser now, while a failure can still fall back to Flink's planner.
        planner.getParser();
        return planner;
    }

    /**
     * Adds the jar of another SQL dialect's parser to Flink's isolated planner class loader, which cannot find that
     * parser otherwise.
     */
    private static void admitDialect(SqlDialect dialect) {
        if (dialect != SqlDialect.DEFAULT && PlannerClasses.plannerInSight() == null) {
            ParserFactory parsers = FactoryUtil.discoverFactory(
                    PlannerFactory.class.getClassLoader(),
                    ParserFactory.class,
                    dialect.name().toLowerCase(Locale.ROOT));
            PlannerModule.getInstance()
                    .addUrlToClassLoader(parsers.getClass()
                            .getProtectionDomain()
                            .getCodeSource()
                            .getLocation());
        }
    }
}
