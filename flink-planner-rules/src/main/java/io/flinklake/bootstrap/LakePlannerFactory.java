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
    public Planner create(Context context) {
        TableConfig session = context.getTableConfig();
        admitDialect(session.getSqlDialect());
        try {
            Planner planner = ourPlanner(context);
            Activation.succeeded(session);
            return planner;
        } catch (IncompatiblePlannerException | LinkageError e) {
            // We stand in for Flink's factory in every session, also in those that have no use for us.
            Activation.failed(session, e);
            return FlinkPlannerFinder.factory().create(context);
        }
    }

    @SuppressWarnings("unchecked") // The class is named by a string.
    private static Planner ourPlanner(Context context) {
        Function<Context, Planner> planners =
                PlannerClasses.create("io.flinklake.planner.sql.LakePlanners", Function.class);
        Planner planner = planners.apply(context);
        // Links our parser while there is still a way back.
        planner.getParser();
        return planner;
    }

    /** A hidden planner finds the parser of another dialect only if it is given that parser's jar. */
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
