package io.flinklake.planner.vector;

import io.flinklake.exec.Stage;
import io.flinklake.expr.Expr;
import io.flinklake.planner.LakeScans;
import io.flinklake.planner.condition.SealedCondition;
import io.flinklake.planner.expression.ExprConverter;
import io.flinklake.planner.expression.Unsupported;
import io.flinklake.read.ScanPlan;
import io.flinklake.table.LakeTableSource;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rel.metadata.RelMetadataQuery;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexProgram;
import org.apache.calcite.sql.SqlKind;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalCalc;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalExchange;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalExpand;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalGroupAggregateBase;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalJoinBase;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalSort;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalTableSourceScan;
import org.apache.flink.table.planner.plan.utils.FlinkRelOptUtil;
import org.jspecify.annotations.Nullable;

/**
 * Translates nodes of a batch plan into fragments. A fragment gives the node's rows, but in no order and with no
 * distribution, so exchanges and sorts are passed over only beneath a node that ignores both.
 */
final class FragmentBuilder {
    private final JoinPlanner joins;
    private final Set<String> repeatedSums;
    private final boolean needsSizes;
    private final int readers;
    private final IdentityHashMap<RelNode, Optional<Fragment>> translated = new IdentityHashMap<>();
    private final IdentityHashMap<RelNode, String> refusals = new IdentityHashMap<>();
    private final @Nullable FragmentBuilder sides;

    /** @param readers how many readers share a scan's splits, or 0 if that is not known yet */
    FragmentBuilder(RelNode root, JoinPlanner joins, int readers) {
        this(
                joins,
                Aggregates.repeatedRealSums(root),
                LakeScans.nodes(root)
                        .anyMatch(node -> node instanceof BatchPhysicalJoinBase
                                || (node instanceof BatchPhysicalGroupAggregateBase aggregate
                                        && aggregate.grouping().length > 0)),
                readers,
                false);
    }

    private FragmentBuilder(
            JoinPlanner joins, Set<String> repeatedSums, boolean needsSizes, int readers, boolean isSide) {
        this.needsSizes = needsSizes;
        this.joins = joins;
        this.repeatedSums = repeatedSums;
        this.readers = readers;
        this.sides = isSide ? null : new FragmentBuilder(joins, repeatedSums, needsSizes, 1, true);
    }

    /** The translator for the right side of a join, which each reader computes alone. */
    FragmentBuilder sides() {
        return sides == null ? this : sides;
    }

    int readersOf(Fragment fragment) {
        return sides == null ? 1 : fragment.source().readers().orElse(readers);
    }

    /** Returns null if the node cannot run in a scan. */
    @Nullable
    Fragment of(RelNode node) {
        Optional<Fragment> known = translated.get(node);
        if (known == null) {
            try {
                known = Optional.ofNullable(translate(node));
            } catch (Unsupported refusal) {
                refusals.put(node, refusal.reason());
                known = Optional.empty();
            }
            translated.put(node, known);
        }
        return known.orElse(null);
    }

    /** The fragment of a node whose parent needs neither its order nor its distribution. */
    @Nullable
    Fragment unordered(RelNode node) {
        RelNode inner = skipShuffles(node);
        if (inner instanceof BatchPhysicalGroupAggregateBase local
                && !local.isFinal()
                && Aggregates.callsOf(local).isEmpty()) {
            // Flink thins out the right side of a semi join in this way. A join in a scan drops repeated keys by
            // itself.
            Fragment rows = unordered(local.getInput());
            return rows == null ? null : rows.withColumns(Aggregates.keysOf(local, rows));
        }
        Fragment direct = of(inner);
        if (direct != null || !(inner instanceof BatchPhysicalCalc calc) || refusals.containsKey(inner)) {
            return direct;
        }
        Fragment input = unordered(calc.getInput());
        try {
            return input == null ? null : calc(calc, input);
        } catch (Unsupported refusal) {
            refusals.put(calc, refusal.reason());
            return null;
        }
    }

    /** Why the node cannot run in a scan although its input can; null if that is not so. */
    @Nullable
    String refusal(RelNode node) {
        return refusals.get(node);
    }

    static RelNode skipShuffles(RelNode node) {
        return node instanceof BatchPhysicalExchange || node instanceof BatchPhysicalSort
                ? skipShuffles(node.getInput(0))
                : node;
    }

    static List<RexNode> conjuncts(Calc calc) {
        RexProgram program = calc.getProgram();
        return program.getCondition() == null
                ? List.of()
                : flatten(SealedCondition.open(
                        program.expandLocalRef(program.getCondition()),
                        calc.getCluster().getRexBuilder()));
    }

    static List<RexNode> projection(Calc calc) {
        return calc.getProgram().getProjectList().stream()
                .map(calc.getProgram()::expandLocalRef)
                .toList();
    }

    /** Flink's estimate of the share of its input that a Calc keeps. */
    static double share(Calc calc) {
        RelMetadataQuery query = calc.getCluster().getMetadataQuery();
        Double before = query.getRowCount(calc.getInput());
        Double after = query.getRowCount(calc);
        return before == null || after == null ? Estimate.GUESS : Math.min(1, after / before);
    }

    /** The conjuncts in the order in which Flink evaluates them. Calcite's own method moves the negated ones last. */
    private static List<RexNode> flatten(RexNode condition) {
        return condition.isA(SqlKind.AND)
                ? ((RexCall) condition)
                        .getOperands().stream()
                                .flatMap(operand -> flatten(operand).stream())
                                .toList()
                : List.of(condition);
    }

    private @Nullable Fragment translate(RelNode node) {
        if (node instanceof BatchPhysicalTableSourceScan scan) {
            if (sides != null) {
                return sides.of(scan);
            }
            return scan.tableSource() instanceof LakeTableSource source
                            && source.takesStages()
                            && source.plan().role() == ScanPlan.Role.QUERY
                    ? Fragment.of(scan, needsSizes)
                    : null;
        } else if (node instanceof BatchPhysicalCalc calc) {
            Fragment input = of(calc.getInput());
            return input == null ? null : calc(calc, input);
        } else if (node instanceof BatchPhysicalExpand expand) {
            Fragment input = of(expand.getInput());
            return input == null ? null : expand(expand, input);
        } else if (node instanceof BatchPhysicalGroupAggregateBase aggregate) {
            return aggregate.isFinal() ? completeAggregate(aggregate) : null;
        }
        return node instanceof BatchPhysicalJoinBase join ? joins.plan(join, this) : null;
    }

    private @Nullable Fragment completeAggregate(BatchPhysicalGroupAggregateBase last) {
        RelNode first = last.isMerge() ? skipShuffles(last.getInput()) : last;
        if (!(first instanceof BatchPhysicalGroupAggregateBase aggregate)) {
            return null;
        }
        Fragment input = unordered(aggregate.getInput());
        if (input == null || readersOf(input) != 1) {
            return null;
        }
        if (Aggregates.hasRealSum(last) && repeatedSums.contains(FlinkRelOptUtil.getDigest(last))) {
            throw new Unsupported(
                    "its floating-point sums are used twice, and only one computation is sure to round them alike");
        }
        return Aggregates.complete(aggregate, last, input);
    }

    private static Fragment calc(Calc calc, Fragment input) {
        ExprConverter converter =
                new ExprConverter(calc.getCluster(), calc.getInput().getRowType());
        List<Expr> tests = conjuncts(calc).stream().map(converter::convert).toList();
        List<Expr> columns = projection(calc).stream().map(converter::convert).toList();
        return input.where(tests, tests.isEmpty() ? 1 : share(calc)).select(columns);
    }

    private static Fragment expand(BatchPhysicalExpand expand, Fragment input) {
        ExprConverter converter =
                new ExprConverter(expand.getCluster(), expand.getInput().getRowType());
        List<List<Expr>> projections = expand.projects().stream()
                .map(columns -> input.select(
                                columns.stream().map(converter::convert).toList())
                        .columns())
                .toList();
        Estimate size = input.estimate().projected(projections.get(0));
        return input.then(
                new Stage.Project(projections),
                projections.get(0),
                size.joined(new Estimate(0, 0, 0, List.of()), projections.size(), false));
    }
}
