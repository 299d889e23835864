package io.flinklake.planner.vector;

import io.flinklake.expr.Expr;
import io.flinklake.planner.CompiledPlanCheck;
import io.flinklake.planner.LakeScans;
import io.flinklake.planner.PlanAdvice;
import io.flinklake.planner.ScanNodes;
import io.flinklake.planner.expression.TimeRanges;
import io.flinklake.predicate.Filter;
import io.flinklake.table.LakeTableSource;
import io.flinklake.table.StatementContext;
import io.flinklake.table.options.LakeJobOptions;
import java.util.List;
import java.util.Objects;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Calc;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalCalc;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalTableSourceScan;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;

/**
 * Lets a stream's scan test the condition of the Calc above it, so that it fetches fewer rows for its backfill and for
 * appends. The Calc stays, and so do the scan's digest and filter: the job's graph and state are as they were.
 */
public final class BackfillConditions {
    private BackfillConditions() {}

    public static RelNode apply(RelNode root, FlinkOptimizeContext context) {
        StatementContext statement = StatementContext.of(context.getTableConfig());
        LakeScans.nodes(root)
                .map(LakeScans::tableOf)
                .filter(Objects::nonNull)
                .forEach(table -> statement.noteStreamScan(((LakeTableSource) table.tableSource()).location()));
        if (!context.getTableConfig().get(LakeJobOptions.VECTORIZATION) || CompiledPlanCheck.isCompiling()) {
            return root;
        }
        return LakeScans.rewrite(
                root,
                node -> node instanceof StreamPhysicalCalc calc
                                && calc.getInput() instanceof StreamPhysicalTableSourceScan scan
                                && scan.tableSource() instanceof LakeTableSource source
                                && source.takesStages()
                                && !source.hasWatermarks()
                        ? push(calc, scan, source)
                        : node);
    }

    private static RelNode push(Calc calc, StreamPhysicalTableSourceScan scan, LakeTableSource source) {
        List<Expr> tests = ConditionSplit.of(calc).pushed();
        if (tests.isEmpty()
                || Expr.inputs(tests).length() > source.plan().columns().size()) {
            return calc;
        }
        Filter implied = Filter.and(List.copyOf(TimeRanges.impliedBy(FragmentBuilder.conjuncts(calc), scan, source)));
        PlanAdvice.note(
                scan.tableSourceTable(),
                "The scan tests %s for its backfill and for appends%s, unless the statement scans the table twice."
                        .formatted(
                                Expr.and(tests),
                                implied.equals(Filter.all()) ? "" : ", and prunes by the times that this implies"));
        LakeTableSource testing =
                source.withPlan(source.plan().withCondition(Expr.and(tests)).withImplied(implied));
        return calc.copy(
                calc.getTraitSet(), List.of(scan.copy(ScanNodes.withSource(scan.tableSourceTable(), testing))));
    }
}
