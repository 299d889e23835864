package io.flinklake.planner.pushdown;

import io.flinklake.planner.CompiledPlanCheck;
import io.flinklake.planner.LakeScans;
import io.flinklake.planner.ScanNodes;
import io.flinklake.planner.SessionParallelism;
import io.flinklake.predicate.Comparison;
import io.flinklake.table.LakeTableSource;
import io.flinklake.table.options.LakeJobOptions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rel.core.Exchange;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.JoinRelType;
import org.apache.calcite.rel.core.Sort;
import org.apache.calcite.rel.core.TableScan;
import org.apache.calcite.rel.metadata.RelMetadataQuery;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexProgram;
import org.apache.calcite.sql.SqlKind;
import org.apache.flink.configuration.BatchExecutionOptions;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.config.OptimizerConfigOptions;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.plan.abilities.source.FilterPushDownSpec;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalTableSourceScan;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;
import org.apache.flink.table.planner.utils.ShortcutUtils;

/**
 * Narrows lake scans beneath the joins that Flink runs: the join's other side runs first, and the scan skips what matches
 * none of its keys. That side then has two consumers, and only Flink's sub-plan reuse ensures that both see the same rows.
 */
public final class RuntimeFilters {
    /** In a query, the scan must have this many times the rows of the other side. */
    private static final double LOPSIDED = 4;

    /** Below this many rows, reading them costs less than waiting for the keys. */
    private static final double FEW_ROWS = 10_000;

    private static final int FEW_TASKS = 4;

    private final RelNode other;
    private final boolean servesQueries;

    private RuntimeFilters(RelNode other, boolean servesQueries) {
        RelNode rows = other;
        while (keepsRows(rows)) {
            rows = rows.getInput(0);
        }
        this.other = rows;
        this.servesQueries = servesQueries;
    }

    public static RelNode apply(RelNode root, FlinkOptimizeContext context) {
        TableConfig config = context.getTableConfig();
        if (!config.get(OptimizerConfigOptions.TABLE_OPTIMIZER_REUSE_SUB_PLAN_ENABLED)
                || !config.get(OptimizerConfigOptions.TABLE_OPTIMIZER_REUSE_SOURCE_ENABLED)
                || !config.get(OptimizerConfigOptions.TABLE_OPTIMIZER_DYNAMIC_FILTERING_ENABLED)
                || config.get(BatchExecutionOptions.SPECULATIVE_ENABLED)) {
            return root;
        }
        boolean servesQueries = config.get(LakeJobOptions.VECTORIZATION) && !CompiledPlanCheck.isCompiling();
        return visit(root, servesQueries);
    }

    /** Works from the root down, so that a side no longer changes once its keys are collected. */
    private static RelNode visit(RelNode node, boolean servesQueries) {
        if (node instanceof TableScan) {
            return node;
        }
        List<RelNode> inputs = new ArrayList<>(node.getInputs());
        for (int side = 0; node instanceof Join && side < 2; side++) {
            Map<Integer, Integer> keys = keysFor((Join) node, side);
            RelNode own = inputs.get(side);
            if (!new RuntimeFilters(inputs.get(1 - side), servesQueries)
                    .narrow(own, keys)
                    .equals(own)) {
                inputs.set(1 - side, visit(inputs.get(1 - side), servesQueries));
                inputs.set(
                        side,
                        visit(
                                new RuntimeFilters(inputs.get(1 - side), servesQueries).narrow(own, keys),
                                servesQueries));
                return node.copy(node.getTraitSet(), inputs);
            }
        }
        inputs.replaceAll(input -> visit(input, servesQueries));
        return inputs.equals(node.getInputs()) ? node : node.copy(node.getTraitSet(), inputs);
    }

    /** For each field of one side that must equal a field of the other, that other field. */
    private static Map<Integer, Integer> keysFor(Join join, int side) {
        JoinRelType type = join.getJoinType();
        boolean keepsUnmatched =
                side == 0 ? type.generatesNullsOnRight() || type == JoinRelType.ANTI : type.generatesNullsOnLeft();
        if (keepsUnmatched) {
            return Map.of();
        }
        Map<Integer, Integer> otherFieldByOwn = new LinkedHashMap<>();
        List<Integer> left = new ArrayList<>();
        List<Integer> right = new ArrayList<>();
        List<Boolean> rejectsNull = new ArrayList<>();
        RelOptUtil.splitJoinCondition(join.getLeft(), join.getRight(), join.getCondition(), left, right, rejectsNull);
        for (int key = 0; key < left.size(); key++) {
            // A runtime filter drops rows with a NULL key, so it cannot serve a null-safe equality.
            if (rejectsNull.get(key)) {
                otherFieldByOwn.put((side == 0 ? left : right).get(key), (side == 0 ? right : left).get(key));
            }
        }
        return otherFieldByOwn;
    }

    /**
     * Traces the join keys down to a lake scan, and attaches the runtime filter there. Returns the node unchanged
     * if they do not lead to one.
     */
    private RelNode narrow(RelNode node, Map<Integer, Integer> otherFieldByOwn) {
        if (node instanceof Join join) {
            return throughJoin(join, otherFieldByOwn);
        }
        if (keepsRows(node) || node instanceof Calc) {
            Map<Integer, Integer> below =
                    node instanceof Calc calc ? through(calc.getProgram(), otherFieldByOwn) : otherFieldByOwn;
            RelNode input = narrow(node.getInput(0), below);
            return input.equals(node.getInput(0)) ? node : node.copy(node.getTraitSet(), List.of(input));
        }
        TableSourceTable table = LakeScans.tableOf(node);
        if (table == null || !node.getInputs().isEmpty() || !(ChangeScans.isTarget(node) || isWorthIt(node))) {
            return node;
        }
        LakeTableSource source = (LakeTableSource) table.tableSource();
        List<Integer> fields =
                otherFieldByOwn.keySet().stream().filter(source::canNarrowBy).toList();
        if (fields.isEmpty()) {
            return node;
        }
        int[] keys = fields.stream().mapToInt(otherFieldByOwn::get).toArray();
        RelNode collector = new BatchPhysicalKeyCollector(node.getTraitSet(), other, keys);
        return ScanNodes.narrowed((BatchPhysicalTableSourceScan) node, source.withJoinKeys(fields), collector, fields);
    }

    /** Passes the keys on to the inputs of a join whose columns it never pads with NULL. */
    private RelNode throughJoin(Join join, Map<Integer, Integer> otherFieldByOwn) {
        int width = join.getLeft().getRowType().getFieldCount();
        Map<Integer, Integer> left = new LinkedHashMap<>();
        Map<Integer, Integer> right = new LinkedHashMap<>();
        otherFieldByOwn.forEach((field, otherField) ->
                (field < width ? left : right).put(field < width ? field : field - width, otherField));
        List<RelNode> inputs = List.of(
                join.getJoinType().generatesNullsOnLeft() ? join.getLeft() : narrow(join.getLeft(), left),
                join.getJoinType().generatesNullsOnRight() ? join.getRight() : narrow(join.getRight(), right));
        return inputs.equals(join.getInputs()) ? join : join.copy(join.getTraitSet(), inputs);
    }

    /** Whether the other side is much smaller than a query's scan. */
    private boolean isWorthIt(RelNode scan) {
        if (!servesQueries) {
            return false;
        }
        RelMetadataQuery query = scan.getCluster().getMetadataQuery();
        double rows = Objects.requireNonNullElse(query.getRowCount(scan), 0.0);
        boolean isUnknown = LakeScans.nodes(other)
                .filter(node -> node.getInputs().isEmpty())
                .allMatch(leaf -> leaf instanceof BatchPhysicalTableSourceScan table
                        && table.tableSourceTable().getStatistic().getRowCount() == null);
        return rows >= FEW_ROWS
                && (isUnknown
                        ? mayRiskCollecting()
                        : LOPSIDED * Objects.requireNonNullElse(query.getRowCount(other), rows) <= rows);
    }

    /** One task receives all rows of the other side. If their number is unknown, they must be filtered, or the job narrow. */
    private boolean mayRiskCollecting() {
        int parallelism = SessionParallelism.of(ShortcutUtils.unwrapTableConfig(other));
        return (parallelism > 0 && parallelism <= FEW_TASKS)
                || LakeScans.nodes(other)
                        .anyMatch(node -> node instanceof Calc calc
                                ? calc.getProgram().getCondition() != null
                                : node instanceof BatchPhysicalTableSourceScan scan
                                        && Arrays.stream(scan.tableSourceTable().abilitySpecs())
                                                .anyMatch(spec -> spec instanceof FilterPushDownSpec filter
                                                        && !filter.getPredicates()
                                                                .isEmpty()));
    }

    private static Map<Integer, Integer> through(RexProgram program, Map<Integer, Integer> otherFieldByOwn) {
        Map<Integer, Integer> below = new LinkedHashMap<>();
        otherFieldByOwn.forEach((field, otherField) -> {
            RexNode value = program.expandLocalRef(program.getProjectList().get(field));
            if (value.isA(SqlKind.CAST)) {
                RexNode operand = ((RexCall) value).getOperands().get(0);
                boolean survives = Comparison.survivesCast(
                        FlinkTypeFactory.toLogicalType(operand.getType()),
                        FlinkTypeFactory.toLogicalType(value.getType()));
                value = survives ? operand : value;
            }
            if (value instanceof RexInputRef input) {
                below.put(input.getIndex(), otherField);
            }
        });
        return below;
    }

    private static boolean keepsRows(RelNode node) {
        return node instanceof Exchange || (node instanceof Sort sort && sort.fetch == null && sort.offset == null);
    }
}
