package io.flinklake.planner.setup;

import io.flinklake.planner.CompiledPlanCheck;
import io.flinklake.planner.OptimizerSteps;
import io.flinklake.planner.changelog.ChangelogRules;
import io.flinklake.planner.condition.LongConditions;
import io.flinklake.planner.condition.SealedCondition;
import io.flinklake.planner.index.IndexRules;
import io.flinklake.planner.pushdown.ChangeScans;
import io.flinklake.planner.pushdown.ConditionCalls;
import io.flinklake.planner.pushdown.FilterPushDown;
import io.flinklake.planner.pushdown.PlaceholderColumn;
import io.flinklake.planner.pushdown.RuntimeFilters;
import io.flinklake.planner.pushdown.ScanAbilities;
import io.flinklake.planner.pushdown.TimeTravelScans;
import io.flinklake.planner.sql.AssignmentExpression;
import io.flinklake.planner.sql.MergeRefusal;
import io.flinklake.planner.sql.ReplaceRefusal;
import io.flinklake.planner.subquery.Decorrelation;
import io.flinklake.planner.vector.BackfillConditions;
import io.flinklake.planner.vector.VectorPushDown;
import io.flinklake.planner.waterline.rule.RetentionRules;
import io.flinklake.planner.workaround.AggregateBelowJoinRule;
import io.flinklake.planner.workaround.AsyncLookups;
import io.flinklake.planner.workaround.ColumnCounts;
import io.flinklake.planner.workaround.CorrectingParser;
import io.flinklake.planner.workaround.DecimalAverages;
import io.flinklake.planner.workaround.ExactExpressions;
import io.flinklake.planner.workaround.ExactMetadata;
import io.flinklake.planner.workaround.LookupConstants;
import io.flinklake.planner.workaround.MergedScanRowtime;
import io.flinklake.planner.workaround.NanOrder;
import io.flinklake.planner.workaround.NullOrderDigests;
import io.flinklake.planner.workaround.OtherConnectorScans;
import io.flinklake.planner.workaround.RepeatedGroupingSets;
import io.flinklake.planner.workaround.RuleLimit;
import io.flinklake.planner.workaround.ScanDigests;
import io.flinklake.planner.workaround.SelfComparisons;
import io.flinklake.planner.workaround.SingleRowJoins;
import io.flinklake.planner.workaround.ValuesOrder;
import io.flinklake.planner.workaround.WindowDigests;
import org.apache.calcite.config.Lex;
import org.apache.calcite.sql.SqlOperatorTable;
import org.apache.calcite.sql.parser.SqlParser;
import org.apache.calcite.sql2rel.SqlToRelConverter;
import org.apache.flink.sql.parser.impl.FlinkSqlParserImpl;
import org.apache.flink.sql.parser.validate.FlinkSqlConformance;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.planner.calcite.CalciteConfig;
import org.apache.flink.table.planner.plan.optimize.program.BatchOptimizeContext;
import org.apache.flink.table.planner.plan.optimize.program.FlinkBatchProgram;
import org.apache.flink.table.planner.plan.optimize.program.FlinkChainedProgram;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeProgram;
import org.apache.flink.table.planner.plan.optimize.program.FlinkStreamProgram;
import org.apache.flink.table.planner.plan.optimize.program.StreamOptimizeContext;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * A planner configuration with our steps added. The optimizer programs are rebuilt on each call, because a cached one
 * would ignore later changes of the session's options.
 */
final class LakeCalciteConfig implements CalciteConfig {
    private final CalciteConfig base;
    private final TableConfig session;
    private final @Nullable String whyInactive;

    LakeCalciteConfig(CalciteConfig base, TableConfig session, @Nullable String whyInactive) {
        this.base = base;
        this.session = session;
        this.whyInactive = whyInactive;
    }

    @Override
    public Option<FlinkChainedProgram<BatchOptimizeContext>> getBatchProgram() {
        OptimizerSteps<BatchOptimizeContext> program =
                new OptimizerSteps<>(base.getBatchProgram().getOrElse(() -> FlinkBatchProgram.buildProgram(session)));
        if (base.getBatchProgram().isEmpty()) {
            limitRules(
                    program,
                    FlinkBatchProgram.SUBQUERY_REWRITE(),
                    FlinkBatchProgram.DEFAULT_REWRITE(),
                    FlinkBatchProgram.JOIN_REWRITE(),
                    FlinkBatchProgram.PREDICATE_PUSHDOWN());
            AggregateBelowJoinRule.replaceIn(program, FlinkBatchProgram.LOGICAL());
        }
        pushFiltersOurselves(program, FlinkBatchProgram.PREDICATE_PUSHDOWN(), FlinkBatchProgram.PROJECT_REWRITE());
        program.addBefore(FlinkBatchProgram.PROJECT_REWRITE(), "lake_order_nan", NanOrder::inOtherNodes);
        program.addBefore(FlinkBatchProgram.DEFAULT_REWRITE(), "lake_order_nan_in_windows", NanOrder::inWindows);
        program.addBefore(
                FlinkBatchProgram.PROJECT_REWRITE(), "lake_project_counts", ScanAbilities::projectUnderCounts);
        program.addBefore(FlinkBatchProgram.LOGICAL_REWRITE(), "lake_push_limits", ScanAbilities::pushLimits);
        VectorPushDown vectors = new VectorPushDown();
        program.addBefore(FlinkBatchProgram.PHYSICAL(), "lake_note_join_hints", vectors::noteJoinHints);
        program.addBefore(FlinkBatchProgram.PHYSICAL_REWRITE(), "lake_vectorize", vectors::apply);
        program.addBefore(
                FlinkBatchProgram.PHYSICAL_REWRITE(), "lake_shield_decimal_averages", DecimalAverages::shield);
        program.addBefore(FlinkBatchProgram.PHYSICAL_REWRITE(), "lake_guard_counts", ColumnCounts::guard);
        program.addBefore(FlinkBatchProgram.PHYSICAL(), "lake_replace_placeholders", PlaceholderColumn::replace);
        program.addBefore(FlinkBatchProgram.PHYSICAL(), "lake_choose_indexes", IndexRules::apply);
        program.addBefore(FlinkBatchProgram.PHYSICAL(), "lake_correct_single_row_joins", SingleRowJoins::apply);
        correctConditions(program, FlinkBatchProgram.LOGICAL(), FlinkBatchProgram.PHYSICAL());
        program.addFirst("lake_set_target_apart", ChangeScans::setTargetApart);
        identifyScans(program, FlinkBatchProgram.PHYSICAL());
        program.addFirst("lake_check_values", AssignmentExpression::checkFlinksUpdate);
        program.addFirst("lake_check_columns", ChangeScans::checkColumns);
        program.addLast("lake_delete_whole_files", ChangeScans::deleteWholeFiles);
        program.addLast("lake_add_runtime_filters", RuntimeFilters::apply);
        return Option.apply(program.program());
    }

    @Override
    public Option<FlinkChainedProgram<StreamOptimizeContext>> getStreamProgram() {
        OptimizerSteps<StreamOptimizeContext> program =
                new OptimizerSteps<>(base.getStreamProgram().getOrElse(() -> FlinkStreamProgram.buildProgram(session)));
        if (base.getStreamProgram().isEmpty()) {
            limitRules(
                    program,
                    FlinkStreamProgram.SUBQUERY_REWRITE(),
                    FlinkStreamProgram.DEFAULT_REWRITE(),
                    FlinkStreamProgram.PREDICATE_PUSHDOWN());
            AggregateBelowJoinRule.replaceIn(program, FlinkStreamProgram.LOGICAL());
        }
        pushFiltersOurselves(program, FlinkStreamProgram.PREDICATE_PUSHDOWN(), FlinkStreamProgram.PROJECT_REWRITE());
        program.addBefore(
                FlinkStreamProgram.PROJECT_REWRITE(), "lake_project_counts", ScanAbilities::projectUnderCounts);
        program.addBefore(FlinkStreamProgram.TIME_INDICATOR(), "lake_replace_placeholders", PlaceholderColumn::replace);
        program.addBefore(FlinkStreamProgram.TIME_INDICATOR(), "lake_choose_indexes", IndexRules::apply);
        program.addBefore(FlinkStreamProgram.PHYSICAL(), "lake_keep_rowtime", MergedScanRowtime::keep);
        RetentionRules.addTo(program);
        ChangelogRules.addTo(program);
        correctConditions(program, FlinkStreamProgram.LOGICAL(), FlinkStreamProgram.PHYSICAL());
        identifyScans(program, FlinkStreamProgram.PHYSICAL());
        program.addLast("lake_test_in_backfills", BackfillConditions::apply);
        return Option.apply(program.program());
    }

    private static <C extends FlinkOptimizeContext> void correctConditions(
            OptimizerSteps<C> program, String logical, String physical) {
        program.addFirst("lake_set_null_orders_apart", NullOrderDigests::setApart);
        program.addFirst("lake_set_windows_apart", WindowDigests::setApart);
        program.addFirst("lake_decorrelate", Decorrelation::apply);
        program.addFirst("lake_refuse_repeated_grouping_sets", RepeatedGroupingSets::refuse);
        program.addBefore(physical, "lake_open_conditions", SealedCondition::openOutsideCalcs);
        program.addFirst("lake_spell_out_self_comparisons", SelfComparisons::apply);
        program.addFirst("lake_correct_expressions", ExactExpressions::apply);
        program.addFirst("lake_condense_conditions", LongConditions::condense);
        program.addFirst("lake_keep_values_in_order", ValuesOrder::keep);
        program.addBefore(logical, "lake_call_long_conditions", ConditionCalls::apply);
        program.addLast("lake_open_calc_conditions", SealedCondition::openInCalcs);
    }

    private static <C extends FlinkOptimizeContext> void identifyScans(OptimizerSteps<C> program, String physical) {
        program.addFirst("lake_correct_metadata", ExactMetadata::install);
        program.addFirst("lake_set_scans_apart", ScanDigests::setScansApart);
        program.addFirst("lake_check_compiled_plan", CompiledPlanCheck::apply);
        program.addFirst("lake_travel_in_time", TimeTravelScans::apply);
        program.addBefore(physical, "lake_retype_lookup_constants", LookupConstants::apply);
        program.addBefore(physical, "lake_offer_async_lookups", AsyncLookups::apply);
        program.addBefore(physical, "lake_set_lookups_apart", ScanDigests::setLookupsApart);
    }

    /** Limits rule firings in these steps. It mutates the steps, so it must not be used on a user's own program. */
    private static <C extends FlinkOptimizeContext> void limitRules(OptimizerSteps<C> program, String... steps) {
        for (String step : steps) {
            program.find(step, FlinkOptimizeProgram.class)
                    .ifPresent(found -> program.addBefore(step, "lake_limit_" + step, new RuleLimit(found)::apply));
        }
    }

    private static <C extends FlinkOptimizeContext> void pushFiltersOurselves(
            OptimizerSteps<C> program, String flinkPushDown, String projectRewrite) {

        FilterPushDown pushDown = new FilterPushDown();
        program.addBefore(flinkPushDown, "lake_guard_other_scans", OtherConnectorScans::keepFiltersOut);
        program.addBefore(flinkPushDown, "lake_reserve_scans", pushDown::reserveScans);
        program.addAfter(flinkPushDown, "lake_push_filters", pushDown::push);
        // Push again, because Flink's join rewrites derive further filters for the scans.
        program.addBefore(projectRewrite, "lake_push_derived_filters", pushDown::push);
    }

    @Override
    public boolean replacesSqlOperatorTable() {
        return base.replacesSqlOperatorTable();
    }

    @Override
    public Option<SqlOperatorTable> getSqlOperatorTable() {
        return base.getSqlOperatorTable();
    }

    @Override
    public Option<SqlParser.Config> getSqlParserConfig() {
        SqlParser.Config config =
                CorrectingParser.addTo(base.getSqlParserConfig().getOrElse(LakeCalciteConfig::flinksParser));
        return Option.apply(
                whyInactive == null
                        ? config
                        : ReplaceRefusal.addTo(
                                config.withParserFactory(new MergeRefusal(config.parserFactory(), whyInactive))));
    }

    /** A copy of Flink's parser settings, which are private and the same in every dialect. A test compares the two. */
    private static SqlParser.Config flinksParser() {
        return SqlParser.config()
                .withLex(Lex.JAVA)
                .withIdentifierMaxLength(256)
                .withConformance(FlinkSqlConformance.DEFAULT)
                .withParserFactory(FlinkSqlParserImpl.FACTORY);
    }

    @Override
    public Option<SqlToRelConverter.Config> getSqlToRelConverterConfig() {
        return base.getSqlToRelConverterConfig();
    }
}
