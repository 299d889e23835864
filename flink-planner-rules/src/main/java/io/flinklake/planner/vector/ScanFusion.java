package io.flinklake.planner.vector;

import io.flinklake.exec.TopN;
import io.flinklake.planner.LakeScans;
import io.flinklake.planner.PlanAdvice;
import io.flinklake.planner.ScanNodes;
import io.flinklake.planner.expression.Unsupported;
import io.flinklake.read.Reduction;
import io.flinklake.table.LakeTableSource;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import org.apache.calcite.rel.RelCollation;
import org.apache.calcite.rel.RelCollationTraitDef;
import org.apache.calcite.rel.RelCollations;
import org.apache.calcite.rel.RelDistribution;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Exchange;
import org.apache.calcite.rel.core.Sort;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexProgram;
import org.apache.calcite.rex.RexUtil;
import org.apache.flink.table.planner.plan.nodes.FlinkRelNode;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalCalc;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalExchange;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalGroupAggregateBase;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalJoinBase;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalRank;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalSort;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalTableSourceScan;
import org.apache.flink.table.planner.plan.trait.FlinkRelDistributionTraitDef;
import org.apache.flink.table.planner.plan.utils.FlinkRelOptUtil;
import org.jspecify.annotations.Nullable;

/** Replaces the largest parts of a batch plan that can run in scans by such scans. It works from the root down. */
final class ScanFusion {
    private final FragmentBuilder fragments;
    private final IdentityHashMap<RelNode, RelNode> done = new IdentityHashMap<>();

    ScanFusion(FragmentBuilder fragments) {
        this.fragments = fragments;
    }

    RelNode rewrite(RelNode node) {
        RelNode rewritten = done.get(node);
        if (rewritten == null) {
            rewritten = fuse(node);
            done.put(node, rewritten);
        }
        return rewritten;
    }

    private RelNode fuse(RelNode node) {
        if (needsOnlyStatistics(node)) {
            return node;
        }
        Fragment whole = fragments.of(node);
        if (whole != null
                && !whole.isIdle()
                && (hasJoin(node) || LakeScans.nodes(node).noneMatch(ScanFusion::needsOnlyStatistics))) {
            return withTraitsOf(node, toScan(whole, node));
        }
        String refusal = fragments.refusal(node);
        if (refusal != null) {
            advise(node, refusal);
        }
        RelNode partly = null;
        try {
            partly = fusePartly(node);
        } catch (Unsupported e) {
            advise(node, e.reason());
        }
        return partly != null
                ? partly
                : withInputs(node, node.getInputs().stream().map(this::rewrite).toList());
    }

    /** Moves some of a node's work into the scan, and keeps the node. Returns null if there is no such work. */
    private @Nullable RelNode fusePartly(RelNode node) {
        Exchange shuffle = TwoPhases.shuffleOf(node);
        Fragment grouped = shuffle == null ? null : fragments.unordered(shuffle);
        if (shuffle != null && grouped != null) {
            BatchPhysicalGroupAggregateBase aggregate = (BatchPhysicalGroupAggregateBase) node;
            Fragment partial = Aggregates.partial(aggregate, grouped);
            return TwoPhases.merge(aggregate, shuffle, toScan(partial, TwoPhases.bufferType(node, partial), node));
        }
        TopRequest top = TopRequest.of(node);
        if (top != null) {
            RelNode reduced = reduce(top.consumer().getInput(0), top);
            RelNode consumer = reduced == null ? null : withInputs(top.consumer(), List.of(reduced));
            return consumer == null || top.consumer().equals(node) ? consumer : withInputs(node, List.of(consumer));
        } else if (node instanceof BatchPhysicalExchange exchange) {
            RelNode input = exchange.getInput();
            Fragment rows = fragments.of(input);
            if (input instanceof BatchPhysicalGroupAggregateBase local && !local.isFinal()) {
                rows = fragments.unordered(local.getInput());
                rows = rows == null ? null : Aggregates.partial(local, rows);
            }
            return rows == null
                            || rows.isIdle()
                            || !collationOf(exchange).getFieldCollations().isEmpty()
                    ? null
                    : exchange(exchange, rows, input);
        }
        return node instanceof BatchPhysicalCalc calc ? pushCondition(calc) : null;
    }

    /** Puts a Top-N into the scan beneath the nodes that only sort and shuffle the rows for the request. */
    private @Nullable RelNode reduce(RelNode node, TopRequest top) {
        if (node instanceof BatchPhysicalExchange exchange) {
            // The local phase of the request is not needed where the scan has one reader.
            RelNode input =
                    isLocalPhase(exchange.getInput(), top) ? exchange.getInput().getInput(0) : exchange.getInput();
            Fragment rows = fragments.of(input);
            if (rows != null && isNeedless(exchange, rows)) {
                return toScan(top.applyTo(rows).needing(true, false), input);
            }
        }
        if (node instanceof BatchPhysicalExchange || node instanceof BatchPhysicalSort || isLocalPhase(node, top)) {
            RelNode input = reduce(node.getInput(0), top);
            return input == null ? null : withInputs(node, List.of(input));
        }
        Fragment rows = fragments.of(node);
        return rows == null ? null : withTraitsOf(node, toScan(top.applyTo(rows), node));
    }

    /** Whether the node picks the same rows as the request, from each part of the input. */
    private static boolean isLocalPhase(RelNode node, TopRequest top) {
        TopRequest own = node instanceof BatchPhysicalCalc ? null : TopRequest.of(node);
        boolean skipsRows = node instanceof Sort sort
                ? sort.offset != null && RexLiteral.intValue(sort.offset) > 0
                : node instanceof BatchPhysicalRank rank && (rank.isGlobal() || rank.outputRankNumber());
        return own != null
                && !skipsRows
                && own.equals(new TopRequest(node, top.groupBy(), top.order(), top.count(), top.keepsTies()));
    }

    /** The exchange over a fragment that stands for {@code replaced}. It is left out if it would gather from one reader. */
    private RelNode exchange(BatchPhysicalExchange exchange, Fragment rows, RelNode replaced) {
        return isNeedless(exchange, rows)
                ? toScan(rows.needing(true, false), replaced)
                : withInputs(exchange, List.of(toScan(rows, replaced)));
    }

    private boolean isNeedless(Exchange exchange, Fragment rows) {
        return exchange.getDistribution().getType() == RelDistribution.Type.SINGLETON
                && fragments.readersOf(rows) == 1
                && collationOf(exchange).getFieldCollations().isEmpty();
    }

    /** Moves the conjuncts that a scan can test out of a Calc that must stay, such as that of a DELETE. */
    private @Nullable RelNode pushCondition(BatchPhysicalCalc calc) {
        Fragment input = fragments.of(calc.getInput());
        if (input == null
                && calc.getInput() instanceof BatchPhysicalTableSourceScan scan
                && scan.tableSource() instanceof LakeTableSource source
                && source.takesStages()) {
            input = Fragment.of(scan, false);
        }
        ConditionSplit split = input == null ? null : ConditionSplit.of(calc);
        if (input == null || split == null || split.pushed().isEmpty()) {
            return null;
        }
        RexBuilder builder = calc.getCluster().getRexBuilder();
        RexProgram rest = RexProgram.create(
                calc.getInput().getRowType(),
                FragmentBuilder.projection(calc),
                split.kept().isEmpty() ? null : RexUtil.composeConjunction(builder, split.kept()),
                calc.getRowType(),
                builder);
        Fragment tested = input.where(split.pushed(), FragmentBuilder.share(calc));
        if (rest.isTrivial()) {
            // Flink refuses a Calc that does nothing.
            return withTraitsOf(calc, toScan(tested, calc));
        }
        RelNode scan = toScan(tested, calc.getInput().getRowType(), calc);
        return calc.copy(calc.getTraitSet(), withTraitsOf(calc.getInput(), scan), rest);
    }

    private static boolean needsOnlyStatistics(RelNode node) {
        return node instanceof BatchPhysicalExchange && Aggregates.followsFromStatistics(node.getInput(0));
    }

    private static boolean hasJoin(RelNode root) {
        return LakeScans.nodes(root).anyMatch(BatchPhysicalJoinBase.class::isInstance);
    }

    private static RelNode toScan(Fragment fragment, RelNode replaced) {
        return toScan(fragment, replaced.getRowType(), replaced);
    }

    /** @param origin the part of the plan that the fragment was made from. Equal parts get scans that Flink may share */
    private static RelNode toScan(Fragment fragment, RelDataType row, RelNode origin) {
        return ScanNodes.fused(
                fragment.scan(),
                fragment.source().withPlan(fragment.toPlan()),
                row,
                fragment.estimate().rows(),
                fragment.describe(),
                List.of(
                        FlinkRelOptUtil.getDigest(origin),
                        row,
                        fragment.needsAllRows(),
                        fragment.stages().stream()
                                .filter(TopN.class::isInstance)
                                .map(TopN.class::cast)
                                .map(top -> List.of(
                                        top.toString(),
                                        top.keepsTies(),
                                        top.orderBy().stream()
                                                .map(TopN.SortKey::nullsFirst)
                                                .toList()))
                                .toList()));
    }

    /** Adds the exchange and the sort that give a scan's rows what the parent of the replaced node relies on. */
    private static RelNode withTraitsOf(RelNode replaced, RelNode scan) {
        // Some nodes keep traits that name columns of their input. No parent can rely on a column that does not exist.
        int width = replaced.getRowType().getFieldCount();
        RelNode node = scan;
        RelDistribution distribution = replaced.getTraitSet().getTrait(FlinkRelDistributionTraitDef.INSTANCE());
        boolean isSingle = scan instanceof BatchPhysicalTableSourceScan fused
                && ((LakeTableSource) fused.tableSource()).plan().reduction() instanceof Reduction.Stages stages
                && stages.needsAllRows();
        if (distribution != null
                && distribution.getType() != RelDistribution.Type.ANY
                && distribution.getKeys().stream().allMatch(key -> key < width)
                && !(isSingle && distribution.getType() == RelDistribution.Type.SINGLETON)) {
            node = new BatchPhysicalExchange(
                    node.getCluster(), node.getTraitSet().replace(distribution), node, distribution);
        }
        RelCollation order = RelCollations.of(collationOf(replaced).getFieldCollations().stream()
                .takeWhile(key -> key.getFieldIndex() < width)
                .toList());
        return order.getFieldCollations().isEmpty()
                ? node
                : new BatchPhysicalSort(node.getCluster(), node.getTraitSet().replace(order), node, order);
    }

    private static RelCollation collationOf(RelNode node) {
        return Objects.requireNonNullElse(
                node.getTraitSet().getTrait(RelCollationTraitDef.INSTANCE), RelCollations.EMPTY);
    }

    private static RelNode withInputs(RelNode node, List<RelNode> inputs) {
        return inputs.equals(node.getInputs()) ? node : node.copy(node.getTraitSet(), inputs);
    }

    private static void advise(RelNode node, String reason) {
        RelNode subject = node instanceof Exchange ? node.getInput(0) : node;
        PlanAdvice.note((FlinkRelNode) subject, "This does not run on vectors in the scan, because " + reason + ".");
    }
}
