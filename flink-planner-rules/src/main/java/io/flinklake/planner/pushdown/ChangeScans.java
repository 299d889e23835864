package io.flinklake.planner.pushdown;

import io.flinklake.planner.LakeScans;
import io.flinklake.planner.ScanNodes;
import io.flinklake.predicate.Comparison;
import io.flinklake.table.ChangeSink;
import io.flinklake.table.LakeTableSink;
import io.flinklake.table.LakeTableSource;
import io.flinklake.write.rowlevel.StatementKind;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rel.core.Exchange;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.JoinRelType;
import org.apache.calcite.rel.core.Sort;
import org.apache.calcite.rel.logical.LogicalTableScan;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexProgram;
import org.apache.calcite.sql.SqlKind;
import org.apache.flink.configuration.BatchExecutionOptions;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.config.OptimizerConfigOptions;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.plan.nodes.calcite.Sink;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalDynamicFilteringTableSourceScan;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalTableSourceScan;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;

/** Optimizer steps for the target scan, which finds the rows that a DELETE, UPDATE or MERGE changes. */
public final class ChangeScans {
    private ChangeScans() {}

    public static RelNode checkColumns(RelNode root, FlinkOptimizeContext context) {
        if (root instanceof Sink sink && sink.tableSink() instanceof LakeTableSink lake) {
            lake.checkColumns(sink.getInput().getRowType().getFieldNames());
        }
        return root;
    }

    /**
     * Gives the target scan its own digest. Flink merges scans of one table that differ only in their columns, and may
     * build the merged scan from the schema of either.
     */
    public static RelNode setTargetApart(RelNode root, FlinkOptimizeContext context) {
        return LakeScans.rewrite(
                root,
                node -> isTarget(node) && node instanceof LogicalTableScan scan ? ScanNodes.asTarget(scan) : node);
    }

    /** Lets a DELETE remove whole files without reading them, if only projections lie between the scan and the sink. */
    public static RelNode deleteWholeFiles(RelNode root, FlinkOptimizeContext context) {
        if (!(root instanceof Sink sink && sink.tableSink() instanceof LakeTableSink lake)
                || lake.statement() != StatementKind.DELETE) {
            return root;
        }
        RelNode input = sink.getInput();
        while (input instanceof Calc calc && calc.getProgram().getCondition() == null) {
            input = calc.getInput();
        }
        if (!isTarget(input)) {
            return root;
        }
        return LakeScans.rewrite(root, node -> ScanNodes.withSource(node, LakeTableSource::deleting));
    }

    /**
     * Adds a runtime filter to the target scan: the join's other side runs first, and the scan is narrowed to its keys.
     * That side then has two consumers, and only Flink's sub-plan reuse ensures that both see the same rows.
     */
    public static RelNode addRuntimeFilter(RelNode root, FlinkOptimizeContext context) {
        TableConfig config = context.getTableConfig();
        if (!config.get(OptimizerConfigOptions.TABLE_OPTIMIZER_REUSE_SUB_PLAN_ENABLED)
                || !config.get(OptimizerConfigOptions.TABLE_OPTIMIZER_REUSE_SOURCE_ENABLED)
                || !config.get(OptimizerConfigOptions.TABLE_OPTIMIZER_DYNAMIC_FILTERING_ENABLED)
                || config.get(BatchExecutionOptions.SPECULATIVE_ENABLED)) {
            return root;
        }
        return LakeScans.rewrite(root, node -> node instanceof Join join ? narrow(narrow(join, 0), 1) : node);
    }

    private static Join narrow(Join join, int side) {
        JoinRelType type = join.getJoinType();
        boolean keepsUnmatched =
                side == 0 ? type.generatesNullsOnRight() || type == JoinRelType.ANTI : type.generatesNullsOnLeft();
        if (keepsUnmatched) {
            return join;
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
        RelNode other = join.getInput(1 - side);
        while (keepsRows(other)) {
            other = other.getInput(0);
        }
        List<RelNode> inputs = new ArrayList<>(join.getInputs());
        inputs.set(side, narrow(inputs.get(side), otherFieldByOwn, other));
        return inputs.equals(join.getInputs()) ? join : join.copy(join.getTraitSet(), inputs);
    }

    /**
     * Traces the join keys down to the target scan, and attaches the runtime filter there. Returns the node unchanged
     * if they do not lead to that scan.
     */
    private static RelNode narrow(RelNode node, Map<Integer, Integer> otherFieldByOwn, RelNode other) {
        if (keepsRows(node) || node instanceof Calc) {
            Map<Integer, Integer> below =
                    node instanceof Calc calc ? through(calc.getProgram(), otherFieldByOwn) : otherFieldByOwn;
            RelNode input = narrow(node.getInput(0), below, other);
            return input.equals(node.getInput(0)) ? node : node.copy(node.getTraitSet(), List.of(input));
        }
        TableSourceTable table = LakeScans.tableOf(node);
        if (table == null || !isTarget(node) || !node.getInputs().isEmpty()) {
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
        BatchPhysicalTableSourceScan scan = (BatchPhysicalTableSourceScan) node;
        return new BatchPhysicalDynamicFilteringTableSourceScan(
                scan.getCluster(),
                scan.getTraitSet(),
                scan.getHints(),
                ScanNodes.withSource(table, source.withJoinKeys(fields)),
                collector,
                fields);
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

    private static boolean isTarget(RelNode node) {
        return LakeScans.tableOf(node) != null
                && node.getRowType().getFieldNames().contains(ChangeSink.POSITION.getName());
    }
}
