package io.flinklake.planner.changelog;

import io.flinklake.planner.LakeScans;
import io.flinklake.table.LakeTableSource;
import io.flinklake.table.SavepointSummary;
import io.flinklake.table.StatementContext;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.TableScan;
import org.apache.calcite.sql.SqlKind;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.planner.plan.nodes.FlinkRelNode;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalGlobalGroupAggregate;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalGroupAggregate;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalRank;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalSortLimit;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.apache.flink.table.planner.plan.schema.IntermediateRelTable;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;
import org.apache.flink.table.planner.plan.utils.AggregateUtil;
import org.apache.flink.types.RowKind;
import scala.collection.JavaConverters;

/**
 * Refuses a savepoint of release 0.1.0 if that release planned the statement wrongly. Its state does not match the
 * current plan, and Flink would restore some such jobs with empty operator state. If the client cannot read the
 * savepoint, the job's streaming sources refuse any state of that release when they start.
 */
public final class SavepointCheck {
    private static final String UPGRADE = " Start the job without the savepoint and write to an empty table, so that it"
            + " rebuilds its result. See the upgrade steps in CHANGELOG.md.";
    private static final String UPSERT_JOIN =
            "its state is of flink-lake 0.1.0, which ran a join of this query without UPDATE_BEFORE, so that its result may have stale or missing rows."
                    + UPGRADE;
    private static final String SUBQUERY =
            "its state is of flink-lake 0.1.0, which planned a correlated subquery of this query wrongly for NULL or for no rows."
                    + UPGRADE;
    private static final String TOP_ONE =
            "its state is of flink-lake 0.1.0, which did not retract the row that a Top-1 of this query replaced."
                    + UPGRADE;
    private static final String RISING_SUM =
            "its state is of flink-lake 0.1.0, which could plan a Top-N, MIN or MAX as if a SUM only ever rose or fell, or as if an outer join retracted no row, and keep too few rows for it."
                    + UPGRADE;

    /** The states that Flink's Top-N has only if it expects no retraction. */
    private static final String FAST_TOP_N_STATE = "data-state-with-update|Top1-Rank-State";

    /** The state that MIN and MAX have only if they expect retractions. */
    private static final String RETRACTABLE_EXTREME_STATE = "agg\\d+\\$map";

    private SavepointCheck() {}

    public static void refuseSubqueries(FlinkOptimizeContext context) {
        refuse(SUBQUERY, SavepointSummary::isOfFirstRelease, context);
    }

    static void refuseTopOnes(FlinkOptimizeContext context) {
        refuse(TOP_ONE, SavepointSummary::isOfFirstRelease, context);
    }

    static void refuseUpsertJoins(FlinkOptimizeContext context) {
        refuse(UPSERT_JOIN, SavepointSummary::isOfFirstRelease, context);
    }

    /**
     * Refuses state of a plan that assumed a SUM to be monotonic. Release 0.1.0 reported column bounds to Flink, so its
     * plan depended on the table's rows at the time. Only the savepoint's state names show which plan ran.
     */
    static void refuseRisingSums(RelNode root, FlinkOptimizeContext context) {
        boolean ranksSums = LakeScans.nodes(root)
                .anyMatch(node -> isTopN(node, "RetractStrategy") && (readsSum(node) || readsOuterJoin(node)));
        if (ranksSums) {
            long fast = LakeScans.nodes(root)
                    .filter(node -> isTopN(node, "UpdateFastStrategy"))
                    .map(RelNode::explain)
                    .distinct()
                    .count();
            refuse(RISING_SUM, saved -> saved.operatorsWithState(FAST_TOP_N_STATE) > fast, context);
        }
        if (LakeScans.nodes(root).anyMatch(node -> retractsExtreme(node) && (readsSum(node) || readsOuterJoin(node)))) {
            refuse(RISING_SUM, saved -> saved.operatorsWithState(RETRACTABLE_EXTREME_STATE) == 0, context);
        }
    }

    private static void refuse(String reason, Predicate<SavepointSummary> hadWrongPlan, FlinkOptimizeContext context) {
        StatementContext statement = StatementContext.of(context.getTableConfig());
        Optional<SavepointSummary> savepoint = statement.savepoint(context.getTableConfig(), context.getClassLoader());
        if (savepoint.isEmpty()) {
            statement.refuseOldState(reason);
        } else if (!savepoint.get().isOfLaterRelease() && hadWrongPlan.test(savepoint.get())) {
            throw new ValidationException("Cannot restore this job: " + reason);
        }
    }

    /** Whether the node is Flink's Top-N with this strategy. A sort-limit exposes that only in its description. */
    private static boolean isTopN(RelNode node, String strategy) {
        return (node.getClass() == StreamPhysicalRank.class || node.getClass() == StreamPhysicalSortLimit.class)
                && ((FlinkRelNode) node).getRelDetailedDescription().contains("strategy=[" + strategy);
    }

    /**
     * Whether Flink's aggregate has a MIN or MAX that handles retractions. Our waterline-bounded subclass is excluded:
     * it keeps different state, and validates that itself.
     */
    private static boolean retractsExtreme(RelNode node) {
        boolean[] retracts;
        if (node instanceof StreamPhysicalGlobalGroupAggregate global) {
            retracts = global.aggCallNeedRetractions();
        } else if (node instanceof StreamPhysicalGroupAggregate single
                && node.getClass() == StreamPhysicalGroupAggregate.class) {
            retracts = AggregateUtil.deriveAggCallNeedRetractions(single, single.grouping().length, single.aggCalls());
        } else {
            return false;
        }
        List<AggregateCall> calls = calls(node);
        return IntStream.range(0, calls.size()).anyMatch(at -> retracts[at] && isExtreme(calls.get(at)));
    }

    private static boolean isExtreme(AggregateCall call) {
        return call.getAggregation().getKind() == SqlKind.MIN
                || call.getAggregation().getKind() == SqlKind.MAX;
    }

    /** Whether the node's input contains a SUM over an insert-only lake scan. */
    private static boolean readsSum(RelNode node) {
        return anyBelow(
                node,
                below -> calls(below).stream()
                                .map(call -> call.getAggregation().getKind())
                                .anyMatch(kind -> kind == SqlKind.SUM || kind == SqlKind.SUM0)
                        && anyBelow(below, SavepointCheck::isInsertOnlyScan));
    }

    private static boolean readsOuterJoin(RelNode node) {
        return anyBelow(
                node,
                below -> below instanceof Join join
                        && join.getJoinType().isOuterJoin()
                        && anyBelow(below, SavepointCheck::isInsertOnlyScan));
    }

    private static boolean isInsertOnlyScan(RelNode node) {
        TableSourceTable table = LakeScans.tableOf(node);
        return table != null
                && ((LakeTableSource) table.tableSource()).getChangelogMode().containsOnly(RowKind.INSERT);
    }

    /** Whether any node below this one passes the test, including in sub-plans that a statement set shares. */
    private static boolean anyBelow(RelNode node, Predicate<RelNode> test) {
        List<RelNode> inputs = node instanceof TableScan scan && scan.getTable() instanceof IntermediateRelTable shared
                ? List.of(shared.relNode())
                : node.getInputs();
        return inputs.stream().anyMatch(input -> test.test(input) || anyBelow(input, test));
    }

    private static List<AggregateCall> calls(RelNode node) {
        if (node instanceof StreamPhysicalGlobalGroupAggregate global) {
            return JavaConverters.seqAsJavaList(global.aggCalls());
        }
        return node instanceof StreamPhysicalGroupAggregate aggregate
                ? JavaConverters.seqAsJavaList(aggregate.aggCalls())
                : List.of();
    }
}
