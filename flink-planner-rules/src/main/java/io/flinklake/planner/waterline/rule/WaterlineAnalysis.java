package io.flinklake.planner.waterline.rule;

import io.flinklake.planner.waterline.analysis.ColumnWaterline;
import io.flinklake.planner.waterline.analysis.TimeExpressions;
import io.flinklake.planner.waterline.analysis.WaterlineGuarantee;
import io.flinklake.planner.waterline.analysis.WaterlineGuarantees;
import io.flinklake.planner.waterline.analysis.Waterlines;
import io.flinklake.planner.waterline.node.Projections;
import io.flinklake.planner.waterline.node.StreamPhysicalEviction;
import io.flinklake.planner.waterline.node.StreamPhysicalLakeJoin;
import io.flinklake.planner.waterline.node.StreamPhysicalLakeOverAggregate;
import io.flinklake.planner.waterline.node.StreamPhysicalWaterlineGuard;
import io.flinklake.retention.TimeColumn;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.calcite.rel.RelFieldCollation;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rel.core.Exchange;
import org.apache.calcite.rel.core.JoinRelType;
import org.apache.calcite.rel.core.TableScan;
import org.apache.calcite.rel.core.Union;
import org.apache.calcite.rel.core.Window;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.util.ImmutableBitSet;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.plan.abilities.source.SourceAbilitySpec;
import org.apache.flink.table.planner.plan.abilities.source.SourceWatermarkSpec;
import org.apache.flink.table.planner.plan.abilities.source.WatermarkPushDownSpec;
import org.apache.flink.table.planner.plan.logical.CumulativeWindowSpec;
import org.apache.flink.table.planner.plan.logical.HoppingWindowSpec;
import org.apache.flink.table.planner.plan.logical.TumblingWindowSpec;
import org.apache.flink.table.planner.plan.logical.WindowSpec;
import org.apache.flink.table.planner.plan.nodes.calcite.Expand;
import org.apache.flink.table.planner.plan.nodes.calcite.WatermarkAssigner;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalChangelogNormalize;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalCorrelate;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalDropUpdateBefore;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalGroupAggregate;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalIntervalJoin;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalLookupJoin;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalMiniBatchAssigner;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalOverAggregate;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalRank;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalWindowAggregate;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalWindowTableFunction;
import org.apache.flink.table.planner.plan.schema.IntermediateRelTable;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;
import org.apache.flink.table.planner.utils.JavaScalaConversionUtil;
import org.apache.flink.table.runtime.groupwindow.NamedWindowProperty;
import org.apache.flink.table.runtime.groupwindow.RowtimeAttribute;
import org.apache.flink.table.runtime.groupwindow.WindowEnd;
import org.apache.flink.table.runtime.groupwindow.WindowProperty;
import org.apache.flink.table.runtime.groupwindow.WindowStart;
import org.jspecify.annotations.Nullable;

/** Finds the columns of a physical plan node that have a waterline. A node of an unknown kind has none. */
final class WaterlineAnalysis {
    private final WaterlineGuarantees guarantees;
    private final TimeExpressions expressions;
    private final IdentityHashMap<RelNode, Waterlines> known = new IdentityHashMap<>();

    WaterlineAnalysis(WaterlineGuarantees guarantees, ZoneId zone) {
        this.guarantees = guarantees;
        this.expressions = new TimeExpressions(zone);
    }

    Waterlines of(RelNode node) {
        Waterlines found = known.get(node);
        if (found == null) {
            found = derive(node);
            known.put(node, found);
        }
        return found;
    }

    private Waterlines derive(RelNode node) {
        if (node instanceof TableScan scan) {
            return scan.getTable() instanceof IntermediateRelTable shared ? shared(shared) : scan(scan);
        } else if (node instanceof WatermarkAssigner assigner) {
            return assigned(assigner);
        } else if (node instanceof Union) {
            return union(node);
        } else if (node instanceof StreamPhysicalLakeJoin join) {
            return join.band().output(join);
        } else if (node instanceof StreamPhysicalIntervalJoin join) {
            return intervalJoin(join);
        } else if (node.getInputs().size() != 1) {
            return Waterlines.NONE;
        }

        Waterlines input = of(node.getInput(0));
        if (node instanceof Calc calc) {
            return calc(calc, input);
        } else if (passesRowsOn(node)) {
            return input;
        } else if (node instanceof StreamPhysicalCorrelate || node instanceof StreamPhysicalLookupJoin) {
            return Waterlines.of(node, input::get);
        } else if (node instanceof Expand expand) {
            return expand(expand, input);
        } else if (node instanceof StreamPhysicalGroupAggregate aggregate) {
            return select(
                    node, input, Arrays.stream(aggregate.grouping()).boxed().toList());
        } else if (node instanceof StreamPhysicalRank rank) {
            // A new row can displace a frozen row from the top N, unless its whole partition freezes at once.
            return Waterlines.of(node, field -> input.closes(field, rank.partitionKey()) ? input.get(field) : null);
        } else if (node instanceof StreamPhysicalOverAggregate over) {
            return over(over, input);
        } else if (node instanceof StreamPhysicalWindowTableFunction windows) {
            return windows(windows, input);
        } else if (node instanceof StreamPhysicalWindowAggregate aggregate) {
            return windowAggregate(aggregate, input);
        }
        return Waterlines.NONE;
    }

    /**
     * Whether a node passes rows and watermarks through. A processing-time mini-batch assigner does not, because it
     * replaces watermarks with the wall clock.
     */
    private static boolean passesRowsOn(RelNode node) {
        return node instanceof Exchange
                || node instanceof StreamPhysicalChangelogNormalize
                || node instanceof StreamPhysicalDropUpdateBefore
                || node instanceof StreamPhysicalWaterlineGuard
                || node instanceof StreamPhysicalEviction
                || (node instanceof StreamPhysicalMiniBatchAssigner && !Guards.batchesByClock(node));
    }

    private Waterlines scan(TableScan scan) {
        TableSourceTable table = scan.getTable().unwrap(TableSourceTable.class);
        WaterlineGuarantee guarantee = table == null ? null : guarantees.of(table);
        if (table == null || guarantee == null) {
            return Waterlines.NONE;
        }
        for (SourceAbilitySpec spec : table.abilitySpecs()) {
            RexNode time = spec instanceof WatermarkPushDownSpec pushed
                    ? pushed.getRowtimeExpr().orElse(null)
                    : null;
            if (time != null) {
                RexNode value = time.isA(SqlKind.REINTERPRET)
                        ? ((RexCall) time).getOperands().get(0)
                        : time;
                return value instanceof RexInputRef field
                        ? guaranteed(scan, field.getIndex(), guarantee)
                        : new Waterlines(
                                Collections.emptySortedMap(),
                                new Waterlines.Computed(value, ColumnWaterline.of(guarantee, keys(scan))));
            } else if (spec instanceof SourceWatermarkSpec) {
                return guaranteed(scan, scan.getRowType().getFieldNames().indexOf(guarantee.column()), guarantee);
            }
        }
        return Waterlines.NONE;
    }

    private Waterlines assigned(WatermarkAssigner assigner) {
        List<TableSourceTable> tables = WaterlineGuarantees.tables(assigner).toList();
        WaterlineGuarantee guarantee = tables.size() == 1 ? guarantees.of(tables.get(0)) : null;
        return guarantee == null ? Waterlines.NONE : guaranteed(assigner, assigner.rowtimeFieldIndex(), guarantee);
    }

    private static Waterlines guaranteed(RelNode node, int time, WaterlineGuarantee guarantee) {
        return Waterlines.of(node, field -> field == time ? ColumnWaterline.of(guarantee, keys(node)) : null);
    }

    private static Set<ImmutableBitSet> keys(RelNode node) {
        return Objects.requireNonNullElse(node.getCluster().getMetadataQuery().getUniqueKeys(node), Set.of());
    }

    /**
     * Returns the waterlines of a shared sub-plan. It has been optimized already, so only a table's unmodified time
     * column counts, which a guard above the sub-plan can still check.
     */
    private Waterlines shared(IntermediateRelTable table) {
        Waterlines inside = of(table.relNode());
        return Waterlines.of(table.relNode(), field -> {
            ColumnWaterline waterline = inside.get(field);
            return waterline != null && waterline.isGuaranteedColumn() ? waterline : null;
        });
    }

    private Waterlines calc(Calc calc, Waterlines input) {
        List<RexNode> projects = Projections.of(calc);
        List<Integer> sources = projects.stream()
                .map(project -> project instanceof RexInputRef field ? field.getIndex() : -1)
                .toList();
        return Waterlines.of(calc, field -> {
            ColumnWaterline waterline = expressions.of(projects.get(field), input);
            return waterline == null ? null : waterline.renumbered(sources::indexOf);
        });
    }

    private static Waterlines expand(Expand expand, Waterlines input) {
        List<Integer> sources = new ArrayList<>();
        for (int field = 0; field < expand.getRowType().getFieldCount(); field++) {
            int column = field;
            List<RexNode> values = expand.projects().stream()
                    .map(row -> row.get(column))
                    .distinct()
                    .toList();
            sources.add(values.size() == 1 && values.get(0) instanceof RexInputRef source ? source.getIndex() : -1);
        }
        return select(expand, input, sources);
    }

    /** Returns the waterlines of a node whose leading columns are the input columns at {@code sources}. */
    private static Waterlines select(RelNode node, Waterlines input, List<Integer> sources) {
        return Waterlines.of(node, field -> {
            ColumnWaterline waterline = field < sources.size() ? input.get(sources.get(field)) : null;
            return waterline == null ? null : waterline.renumbered(sources::indexOf);
        });
    }

    private Waterlines union(RelNode union) {
        return Waterlines.of(union, field -> {
            ColumnWaterline merged = of(union.getInput(0)).get(field);
            for (RelNode branch : union.getInputs()) {
                ColumnWaterline waterline = of(branch).get(field);
                merged = merged == null || waterline == null ? null : merged.merge(waterline);
            }
            return merged;
        });
    }

    /**
     * Returns the waterlines of Flink's interval join. It delays the watermark by the band's width, but may be a
     * millisecond short, so 1 ms of lag is added.
     */
    private Waterlines intervalJoin(StreamPhysicalIntervalJoin join) {
        int leftCount = join.getLeft().getRowType().getFieldCount();
        Waterlines left = of(join.getLeft());
        Waterlines right = of(join.getRight());
        Waterlines.Column leftTime = left.finest(column -> isRowtime(join, column.field()));
        Waterlines.Column rightTime = right.finest(column -> isRowtime(join, leftCount + column.field()));
        // With a third rowtime attribute, we cannot tell which two the join's band is on.
        long rowtimes = IntStream.range(0, join.getRowType().getFieldCount())
                .filter(field -> isRowtime(join, field))
                .count();
        if (rowtimes != 2
                || !join.requireWatermark()
                || join.getJoinType() != JoinRelType.INNER
                || leftTime == null
                || rightTime == null) {
            return Waterlines.NONE;
        }
        return Waterlines.of(join, field -> {
            if (field == leftTime.field()) {
                return leftTime.waterline().heldBack(1, rightTime.waterline());
            }
            return field == leftCount + rightTime.field()
                    ? rightTime.waterline().heldBack(1, leftTime.waterline()).renumbered(key -> key + leftCount)
                    : null;
        });
    }

    /**
     * Returns the waterlines of an OVER window. A change affects the later rows of its partition. With LEAD or a
     * descending order it affects frozen rows too, and the order column then loses its waterline.
     */
    private static Waterlines over(StreamPhysicalOverAggregate over, Waterlines input) {
        Window.Group window = over.logicWindow().groups.get(0);
        List<RelFieldCollation> order = window.orderKeys.getFieldCollations();
        boolean forwards =
                over instanceof StreamPhysicalLakeOverAggregate ours ? ours.looksOnlyBack() : over.requireWatermark();
        return Waterlines.of(
                over,
                field -> window.keys.get(field) || (forwards && order.get(0).getFieldIndex() == field)
                        ? input.get(field)
                        : null);
    }

    private Waterlines windows(StreamPhysicalWindowTableFunction windows, Waterlines input) {
        int start = windows.getInput().getRowType().getFieldCount();
        int attribute = windows.windowing().getTimeAttributeIndex();
        ColumnWaterline time = input.get(attribute);
        Duration size = size(windows.windowing().getWindow());
        if (time == null || size == null) {
            return Waterlines.NONE;
        }
        ColumnWaterline local = expressions.local(
                time, windows.getRowType().getFieldList().get(attribute).getType());
        return Waterlines.of(windows, field -> {
            if (field < start || local == null) {
                return input.get(field);
            }
            // window_start is less than the window size before the row's time. window_end and window_time are never
            // before it.
            ColumnWaterline bucket = (field == start + 2 ? time : local).floored(size.toMillis());
            return field == start ? bucket : bucket.plus(size.toMillis() - (field == start + 1 ? 0 : 1));
        });
    }

    /**
     * Returns the waterlines of a window aggregate. Flink emits a window's result just before it forwards the watermark
     * that reaches the window's last millisecond.
     */
    @SuppressWarnings("deprecation") // Flink's current window aggregate still names its bounds by these classes.
    private Waterlines windowAggregate(StreamPhysicalWindowAggregate aggregate, Waterlines input) {
        Waterlines.Column time = input.finest(column -> isRowtime(aggregate.getInput(), column.field()));
        Duration size = size(aggregate.windowing().getWindow());
        if (time == null || size == null || !aggregate.requireWatermark()) {
            return Waterlines.NONE;
        }
        ColumnWaterline last = new ColumnWaterline(
                TimeColumn.Form.TIMESTAMP, 0, false, Set.of(), time.waterline().guarantees());
        ColumnWaterline local = expressions.local(
                last,
                aggregate
                        .getInput()
                        .getRowType()
                        .getFieldList()
                        .get(time.field())
                        .getType());
        List<NamedWindowProperty> properties = JavaScalaConversionUtil.toJava(aggregate.namedWindowProperties());
        int first = aggregate.getRowType().getFieldCount() - properties.size();
        return Waterlines.of(aggregate, field -> {
            WindowProperty property =
                    field < first ? null : properties.get(field - first).getProperty();
            if (property instanceof RowtimeAttribute) {
                return last;
            } else if (local != null && property instanceof WindowStart) {
                return local.floored(size.toMillis());
            }
            return local != null && property instanceof WindowEnd ? local.plus(1) : null;
        });
    }

    /** The longest that a window can be; null for sessions. */
    private static @Nullable Duration size(WindowSpec window) {
        if (window instanceof TumblingWindowSpec tumbling) {
            return tumbling.getSize();
        } else if (window instanceof HoppingWindowSpec hopping) {
            return hopping.getSize();
        }
        return window instanceof CumulativeWindowSpec cumulative ? cumulative.getMaxSize() : null;
    }

    private static boolean isRowtime(RelNode node, int field) {
        return FlinkTypeFactory.isRowtimeIndicatorType(
                node.getRowType().getFieldList().get(field).getType());
    }
}
