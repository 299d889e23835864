package io.flinklake.planner.pushdown;

import io.flinklake.expr.Term;
import io.flinklake.expr.TermText;
import io.flinklake.planner.LakeScans;
import io.flinklake.table.LakeTableSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.calcite.rel.RelCollation;
import org.apache.calcite.rel.RelCollations;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rel.core.Exchange;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexProgram;
import org.apache.calcite.rex.RexProgramBuilder;
import org.apache.calcite.sql.SqlAggFunction;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.flink.table.plan.stats.TableStats;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.plan.abilities.source.AggregatePushDownSpec;
import org.apache.flink.table.planner.plan.abilities.source.SourceAbilityContext;
import org.apache.flink.table.planner.plan.abilities.source.SourceAbilitySpec;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalCalc;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalGroupAggregateBase;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalSort;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalTableSourceScan;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;
import org.apache.flink.table.planner.plan.stats.FlinkStatistic;
import org.apache.flink.table.planner.utils.JavaScalaConversionUtil;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Pushes a local aggregate, with the arithmetic in its arguments, down into a lake scan. Flink's own rule offers a
 * source only plain columns. We therefore pass each expression as an extra field whose name is its {@link TermText}, a
 * form that also survives in a compiled plan.
 */
public final class AggregatePushDown {
    private static final Set<SqlKind> FROM_STATISTICS = Set.of(SqlKind.COUNT, SqlKind.MIN, SqlKind.MAX);
    private static final Term ONE = new Term.Literal(1, new IntType(false));

    private final BatchPhysicalGroupAggregateBase local;
    private final BatchPhysicalTableSourceScan scan;
    private final LakeTableSource source;
    private final List<RowType.RowField> fields;
    private final List<AggregateCall> calls = new ArrayList<>();

    private AggregatePushDown(BatchPhysicalGroupAggregateBase local, BatchPhysicalTableSourceScan scan) {
        this.local = local;
        this.scan = scan;
        this.source = ((LakeTableSource) scan.tableSource()).copy();
        this.fields = new ArrayList<>(
                FlinkTypeFactory.toLogicalRowType(scan.getRowType()).getFields());
    }

    public static RelNode apply(RelNode root, FlinkOptimizeContext context) {
        return LakeScans.rewrite(root, node -> {
            if (!(node instanceof Exchange && node.getInput(0) instanceof BatchPhysicalGroupAggregateBase local)
                    || local.isFinal()
                    || hasOrder(node)) {
                return node;
            }
            RelNode input = unsortedInput(local) instanceof Calc calc ? calc.getInput() : unsortedInput(local);
            RelNode pushed = input instanceof BatchPhysicalTableSourceScan scan && LakeScans.tableOf(scan) != null
                    ? new AggregatePushDown(local, scan).push()
                    : null;
            RelNode replacement = pushed != null ? pushed : shieldedFromFlinksRule(local);
            return replacement.equals(local) ? node : node.copy(node.getTraitSet(), List.of(replacement));
        });
    }

    private static boolean hasOrder(RelNode node) {
        RelCollation order = node.getTraitSet().getCollation();
        return order != null && !order.getFieldCollations().isEmpty();
    }

    /** Returns the aggregate's input, skipping the Sort that a sort-based aggregate has beneath it. */
    private static RelNode unsortedInput(BatchPhysicalGroupAggregateBase local) {
        return local.getInput() instanceof BatchPhysicalSort sort ? sort.getInput() : local.getInput();
    }

    private static List<AggregateCall> callsOf(BatchPhysicalGroupAggregateBase aggregate) {
        return JavaScalaConversionUtil.toJava(aggregate.getAggCallList());
    }

    private @Nullable RelNode push() {
        if (local.auxGrouping().length > 0
                || callsOf(local).isEmpty()
                || (unsortedInput(local) instanceof Calc calc
                        && calc.getProgram().getCondition() != null)
                || followsFromStatistics()) {
            return null;
        }
        for (int key : local.grouping()) {
            if (!offer(SqlStdOperatorTable.COUNT, termAt(key))) {
                return null;
            }
        }
        int[] grouping =
                calls.stream().mapToInt(call -> call.getArgList().get(0)).toArray();
        if (!callsOf(local).stream().allMatch(this::offer)) {
            return null;
        }
        RowType input = new RowType(false, fields);
        RowType produced = FlinkTypeFactory.toLogicalRowType(local.getRowType());
        if (!AggregatePushDownSpec.apply(
                input, List.of(grouping), calls, produced, source, SourceAbilityContext.from(scan))) {
            return null;
        }
        Double rows = local.getCluster().getMetadataQuery().getRowCount(local);
        TableSourceTable table = scan.tableSourceTable()
                .copy(source, local.getRowType(), new SourceAbilitySpec[] {
                    new AggregatePushDownSpec(input, List.of(grouping), calls, produced)
                })
                .copy(FlinkStatistic.builder()
                        .tableStats(rows == null ? TableStats.UNKNOWN : new TableStats(rows.longValue()))
                        .build());
        return scan.copy(scan.getTraitSet(), table);
    }

    /**
     * Whether file statistics can answer the aggregate. Flink's own rule pushes those down, and the source then avoids
     * reading pages where it can.
     */
    private boolean followsFromStatistics() {
        return local.grouping().length == 0
                && callsOf(local).stream()
                        .allMatch(call ->
                                FROM_STATISTICS.contains(call.getAggregation().getKind())
                                        && (call.getArgList().isEmpty() || !(unsortedInput(local) instanceof Calc)));
    }

    private boolean offer(AggregateCall call) {
        if (call.isDistinct() || call.hasFilter() || call.getArgList().size() > 1) {
            return false;
        }
        Optional<Term> term = call.getArgList().isEmpty()
                ? Optional.of(ONE)
                : termAt(call.getArgList().get(0));
        return switch (call.getAggregation().getKind()) {
            case COUNT, SUM, SUM0, MIN, MAX -> offer(call.getAggregation(), term);
            case AVG -> offer(SqlStdOperatorTable.SUM0, term) && offer(SqlStdOperatorTable.COUNT, term);
            default -> false;
        };
    }

    private boolean offer(SqlAggFunction function, Optional<Term> argument) {
        argument.ifPresent(term -> {
            RowType.RowField field = new RowType.RowField(TermText.of(term), term.type());
            int index = fields.indexOf(field);
            if (index < 0) {
                index = fields.size();
                fields.add(field);
            }
            RelDataType type = function.getKind() == SqlKind.COUNT
                    ? local.getCluster().getTypeFactory().createSqlType(SqlTypeName.BIGINT)
                    : local.getRowType().getFieldList().get(calls.size()).getType();
            calls.add(AggregateCall.create(
                    function,
                    false,
                    false,
                    false,
                    List.of(),
                    List.of(index),
                    -1,
                    null,
                    RelCollations.EMPTY,
                    type,
                    null));
        });
        return argument.isPresent();
    }

    private Optional<Term> termAt(int field) {
        RexNode value = unsortedInput(local) instanceof Calc calc
                ? calc.getProgram()
                        .expandLocalRef(calc.getProgram().getProjectList().get(field))
                : scan.getCluster().getRexBuilder().makeInputRef(scan, field);
        return TermConverter.of(value, source);
    }

    /**
     * Hides an AVG of decimals from Flink's push-down rule, which fails on it before it asks the source. That rule
     * skips a Calc that has a condition, so we insert one that is always true.
     */
    private static RelNode shieldedFromFlinksRule(BatchPhysicalGroupAggregateBase local) {
        boolean averagesDecimals = callsOf(local).stream()
                .anyMatch(call -> call.getAggregation().getKind() == SqlKind.AVG
                        && call.getType().getSqlTypeName() == SqlTypeName.DECIMAL);
        return averagesDecimals ? withCondition(local) : local;
    }

    private static RelNode withCondition(RelNode node) {
        if (LakeScans.tableOf(node) == null) {
            boolean passesOn = node.getInputs().size() == 1
                    && !(node instanceof Exchange)
                    && !(node instanceof Calc calc && calc.getProgram().getCondition() != null);
            RelNode input = passesOn ? withCondition(node.getInput(0)) : null;
            return input == null || input.equals(node.getInput(0))
                    ? node
                    : node.copy(node.getTraitSet(), List.of(input));
        }
        RexBuilder builder = node.getCluster().getRexBuilder();
        RexProgramBuilder program = new RexProgramBuilder(node.getRowType(), builder);
        program.addIdentity();
        program.addCondition(builder.makeLiteral(true));
        RexProgram always = program.getProgram(false);
        return new BatchPhysicalCalc(node.getCluster(), node.getTraitSet(), node, always, node.getRowType());
    }
}
