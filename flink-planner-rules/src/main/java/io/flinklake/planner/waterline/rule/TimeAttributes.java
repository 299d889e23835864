package io.flinklake.planner.waterline.rule;

import io.flinklake.planner.LakeScans;
import io.flinklake.planner.waterline.analysis.WaterlineGuarantees;
import io.flinklake.planner.waterline.node.Projections;
import io.flinklake.planner.workaround.TopOnes;
import java.math.BigDecimal;
import java.util.List;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Snapshot;
import org.apache.calcite.rel.core.TableScan;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeFactory;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.SqlBasicFunction;
import org.apache.calcite.sql.SqlIntervalQualifier;
import org.apache.calcite.sql.SqlOperator;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.calcite.sql.parser.SqlParserPos;
import org.apache.calcite.sql.type.OperandTypes;
import org.apache.calcite.sql.type.ReturnTypes;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.plan.metadata.FlinkRelMetadataQuery;
import org.apache.flink.table.planner.plan.nodes.calcite.Rank;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalAggregate;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalCalc;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalJoin;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalOverAggregate;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalWindowAggregate;
import org.apache.flink.table.planner.plan.schema.IntermediateRelTable;
import org.apache.flink.table.planner.plan.trait.RelWindowProperties;
import org.apache.flink.table.planner.plan.utils.IntervalJoinUtil;
import org.apache.flink.table.planner.plan.utils.RankUtil;
import org.apache.flink.table.planner.plan.utils.TemporalJoinUtil;
import org.apache.flink.table.planner.plan.utils.WindowJoinUtil;
import org.apache.flink.table.planner.plan.utils.WindowUtil;
import org.apache.flink.table.planner.utils.ShortcutUtils;
import org.apache.flink.types.RowKind;

/**
 * Turns rowtime attributes into plain timestamps below OVER windows and joins. Flink would otherwise plan those as
 * operators that do not accept updates, so this must run before it chooses them.
 */
final class TimeAttributes {
    /**
     * A marker that later becomes a cast to a plain timestamp. It has its operand's type, so the plan stays valid until
     * Flink's time indicator conversion retypes every call on a time attribute, and everything above it.
     */
    private static final SqlOperator MATERIALIZE =
            SqlBasicFunction.create("$MATERIALIZE", ReturnTypes.ARG0, OperandTypes.ANY);

    private TimeAttributes() {}

    /** Runs before Flink converts time attributes. */
    static RelNode prepare(RelNode root, WaterlineGuarantees guarantees) {
        return LakeScans.rewrite(root, node -> {
            if (node instanceof FlinkLogicalOverAggregate window && guarantees.areReadBy(node)) {
                return WindowSplit.apply(window, mayUpdate(window.getInput()));
            }
            return node instanceof FlinkLogicalJoin join && guarantees.areReadBy(node) ? join(join) : node;
        });
    }

    /** Replaces the markers by casts. Runs after Flink has converted time attributes. */
    static RelNode finish(RelNode root) {
        RexBuilder builder = root.getCluster().getRexBuilder();
        RexShuttle toCasts = new RexShuttle() {
            @Override
            public RexNode visitCall(RexCall call) {
                return call.getOperator().equals(MATERIALIZE)
                        ? builder.makeAbstractCast(
                                call.getType(), call.getOperands().get(0).accept(this), false)
                        : super.visitCall(call);
            }
        };
        return LakeScans.rewrite(root, node -> {
            if (!(node instanceof FlinkLogicalCalc calc)
                    || RexUtil.findOperatorCall(
                                    MATERIALIZE,
                                    builder.makeCall(calc.getRowType(), SqlStdOperatorTable.ROW, Projections.of(calc)))
                            == null) {
                return node;
            }
            return FlinkLogicalCalc.create(
                    calc.getInput(),
                    Projections.program(
                            calc.getInput(),
                            toCasts.apply(Projections.of(calc)),
                            calc.getRowType().getFieldNames(),
                            Projections.condition(calc)));
        });
    }

    /**
     * Wraps a value so that it has the given type until Flink converts time attributes, and a plain type afterwards.
     */
    static RexNode materialized(RexBuilder builder, RexNode value, RelDataType type) {
        return builder.makeCall(type, MATERIALIZE, List.of(value));
    }

    static RelDataType plain(RexBuilder builder, RelDataType type) {
        RelDataTypeFactory types = builder.getTypeFactory();
        return FlinkTypeFactory.isRowtimeIndicatorType(type)
                ? types.createTypeWithNullability(
                        types.createSqlType(type.getSqlTypeName(), type.getPrecision()), type.isNullable())
                : type;
    }

    private static RelNode join(FlinkLogicalJoin join) {
        if (!mayUpdate(join.getLeft()) && !mayUpdate(join.getRight())) {
            return join;
        }
        boolean byWindow = WindowJoinUtil.satisfyWindowJoin(join);
        if (TemporalJoinUtil.satisfyTemporalJoin(join)
                || join.getRight() instanceof Snapshot
                || !(byWindow || IntervalJoinUtil.satisfyIntervalJoin(join))) {
            return join;
        }

        return join.copy(
                join.getTraitSet(),
                join.getInputs().stream()
                        .map(input -> materialize(input, byWindow))
                        .toList());
    }

    private static RelNode materialize(RelNode input, boolean hidesWindows) {
        RexBuilder builder = input.getCluster().getRexBuilder();
        List<RexNode> projects = Projections.fields(input);
        projects.replaceAll(field -> FlinkTypeFactory.isRowtimeIndicatorType(field.getType())
                ? materialized(builder, field, field.getType())
                : field);
        if (hidesWindows) {
            // Add a zero interval to hide the window bounds: Flink tracks them through casts, but not through
            // arithmetic.
            RelWindowProperties windows = windows(input);
            RexNode nothing = builder.makeIntervalLiteral(
                    BigDecimal.ZERO,
                    new SqlIntervalQualifier(org.apache.calcite.avatica.util.TimeUnit.SECOND, null, SqlParserPos.ZERO));
            for (int field : windows.getWindowStartColumns().union(windows.getWindowEndColumns())) {
                RexNode bound = projects.get(field);
                projects.set(
                        field,
                        builder.makeCall(bound.getType(), SqlStdOperatorTable.DATETIME_PLUS, List.of(bound, nothing)));
            }
        }
        return FlinkLogicalCalc.create(
                input, Projections.program(input, projects, input.getRowType().getFieldNames(), null));
    }

    /**
     * Whether a logical node that still has a time attribute may emit updates. We derive this ourselves, because Flink
     * infers changelog modes only for physical plans.
     */
    private static boolean mayUpdate(RelNode node) {
        if (node instanceof TableScan scan) {
            if (scan.getTable() instanceof IntermediateRelTable shared) {
                return !shared.modifyKindSet().isInsertOnly();
            }
            return WaterlineGuarantees.tables(scan)
                    .anyMatch(table -> table.tableSource() instanceof ScanTableSource source
                            && !source.getChangelogMode().containsOnly(RowKind.INSERT));
        } else if (node instanceof FlinkLogicalAggregate aggregate) {
            return !WindowUtil.isValidWindowAggregate(aggregate);
        } else if (node instanceof FlinkLogicalWindowAggregate) {
            return false;
        } else if (node instanceof Rank rank && !keepsFirst(rank) && !isPerWindow(rank)) {
            return true;
        } else if (node instanceof FlinkLogicalJoin join
                && (join.getRight() instanceof Snapshot || TemporalJoinUtil.satisfyTemporalJoin(join))) {
            return mayUpdate(join.getLeft());
        }
        return node.getInputs().stream().anyMatch(TimeAttributes::mayUpdate);
    }

    private static boolean keepsFirst(Rank rank) {
        return RankUtil.isDeduplication(rank)
                && TopOnes.isOrderedByTime(rank)
                && RankUtil.outputInsertOnlyInDeduplicate(
                        ShortcutUtils.unwrapTableConfig(rank), RankUtil.keepLastDeduplicateRow(rank.orderKey()));
    }

    private static boolean isPerWindow(Rank rank) {
        return WindowUtil.groupingContainsWindowStartEnd(rank.partitionKey(), windows(rank.getInput()));
    }

    private static RelWindowProperties windows(RelNode node) {
        return FlinkRelMetadataQuery.reuseOrCreate(node.getCluster().getMetadataQuery())
                .getRelWindowProperties(node);
    }
}
