package io.flinklake.planner.sql;

import java.util.function.Function;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.delegation.Parser;
import org.apache.flink.table.delegation.Planner;
import org.apache.flink.table.delegation.PlannerFactory;
import org.apache.flink.table.planner.delegation.BatchPlanner;
import org.apache.flink.table.planner.delegation.StreamPlanner;

/** Makes Flink's two planners, each with our statements in its parser. */
@SuppressWarnings("overrides") // Flink's planners, written in Scala, take an array where the interface has varargs.
public final class LakePlanners implements Function<PlannerFactory.Context, Planner> {
    @Override
    public Planner apply(PlannerFactory.Context context) {
        return switch (context.getTableConfig().get(ExecutionOptions.RUNTIME_MODE)) {
            case BATCH -> new Batch(context);
            case STREAMING -> new Streaming(context);
            case AUTOMATIC ->
                throw new TableException(
                        "Invalid value 'automatic' for option 'execution.runtime-mode'. Tables need 'batch' or 'streaming'.");
        };
    }

    private static final class Batch extends BatchPlanner {
        Batch(PlannerFactory.Context context) {
            super(
                    context.getExecutor(),
                    context.getTableConfig(),
                    context.getModuleManager(),
                    context.getFunctionCatalog(),
                    context.getCatalogManager(),
                    context.getClassLoader());
        }

        @Override
        public Parser getParser() {
            return new LakeParser(super.getParser(), this);
        }
    }

    private static final class Streaming extends StreamPlanner {
        Streaming(PlannerFactory.Context context) {
            super(
                    context.getExecutor(),
                    context.getTableConfig(),
                    context.getModuleManager(),
                    context.getFunctionCatalog(),
                    context.getCatalogManager(),
                    context.getClassLoader());
        }

        @Override
        public Parser getParser() {
            return new LakeParser(super.getParser(), this);
        }
    }
}
