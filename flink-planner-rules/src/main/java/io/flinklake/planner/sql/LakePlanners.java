package io.flinklake.planner.sql;

import io.flinklake.planner.PlanAdvice;
import io.flinklake.table.PlannerExtension;
import io.flinklake.table.options.LakeJobOptions;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.table.api.ExplainDetail;
import org.apache.flink.table.api.ExplainFormat;
import org.apache.flink.table.api.PlanReference;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.delegation.Executor;
import org.apache.flink.table.delegation.InternalPlan;
import org.apache.flink.table.delegation.Parser;
import org.apache.flink.table.delegation.Planner;
import org.apache.flink.table.delegation.PlannerFactory;
import org.apache.flink.table.operations.Operation;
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
        private final Executor executor;

        Batch(PlannerFactory.Context context) {
            super(
                    context.getExecutor(),
                    context.getTableConfig(),
                    context.getModuleManager(),
                    context.getFunctionCatalog(),
                    context.getCatalogManager(),
                    context.getClassLoader());
            this.executor = context.getExecutor();
        }

        /** Handles PLAN_ADVICE here, because Flink refuses that detail in batch mode. */
        @Override
        public String explain(List<Operation> operations, ExplainFormat format, ExplainDetail... details) {
            ExplainDetail[] others = Arrays.stream(details)
                    .filter(detail -> detail != ExplainDetail.PLAN_ADVICE)
                    .toArray(ExplainDetail[]::new);
            Supplier<String> plan = () -> super.explain(operations, format, others);
            return others.length < details.length ? PlanAdvice.appendTo(getTableConfig(), plan) : plan.get();
        }

        @Override
        public Parser getParser() {
            return new LakeParser(super.getParser(), this, executor);
        }
    }

    private static final class Streaming extends StreamPlanner {
        private final Executor executor;

        Streaming(PlannerFactory.Context context) {
            super(
                    context.getExecutor(),
                    context.getTableConfig(),
                    context.getModuleManager(),
                    context.getFunctionCatalog(),
                    context.getCatalogManager(),
                    context.getClassLoader());
            this.executor = context.getExecutor();
        }

        @Override
        public String explain(List<Operation> operations, ExplainFormat format, ExplainDetail... details) {
            Supplier<String> plan = () -> super.explain(operations, format, details);
            return List.of(details).contains(ExplainDetail.PLAN_ADVICE)
                    ? PlanAdvice.appendTo(getTableConfig(), plan)
                    : plan.get();
        }

        /**
         * Installs the rules for waterlines on other connectors' tables. Normally our table factory installs them, but
         * it never runs in a session without a lake table.
         */
        @Override
        public void beforeTranslation() {
            super.beforeTranslation();
            if (!getTableConfig().get(LakeJobOptions.WATERLINE_TABLES).isEmpty()) {
                PlannerExtension.installInto(getTableConfig());
            }
        }

        /**
         * Registers our exec nodes first, because Flink needs them before it calls the factories of the plan's tables.
         */
        @Override
        public InternalPlan loadPlan(PlanReference plan) {
            PlannerExtension.installInto(getTableConfig());
            return super.loadPlan(plan);
        }

        @Override
        public Parser getParser() {
            return new LakeParser(super.getParser(), this, executor);
        }
    }
}
