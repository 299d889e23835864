package io.flinklake.planner.vector;

import io.flinklake.exec.Aggregate;
import io.flinklake.expr.Expr;
import io.flinklake.expr.Op;
import io.flinklake.planner.LakeScans;
import io.flinklake.planner.expression.Unsupported;
import io.flinklake.value.SortableValues;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalGroupAggregateBase;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalSortAggregate;
import org.apache.flink.table.planner.plan.utils.FlinkRelOptUtil;
import org.apache.flink.table.planner.utils.JavaScalaConversionUtil;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

/** Translates Flink's group aggregates into stages. */
final class Aggregates {
    private static final Set<SqlKind> FROM_STATISTICS = Set.of(SqlKind.COUNT, SqlKind.MIN, SqlKind.MAX);

    /** Fewer groups than this always fit in the heap. */
    private static final double FEW_GROUPS = 100_000;

    private Aggregates() {}

    /** The fragment that emits what a local aggregate does: for each group its keys, and then each call's buffer. */
    static Fragment partial(BatchPhysicalGroupAggregateBase aggregate, Fragment input) {
        List<Expr> keys = keysOf(aggregate, input);
        List<Aggregate.Call> calls = callsOf(aggregate).stream()
                .flatMap(call -> buffers(call, input.columns()).stream())
                .toList();
        List<Expr> emitted = new ArrayList<>(keys);
        calls.forEach(
                call -> emitted.add(new Expr.Input(0, call.function() + "(" + call.argument() + ")", call.type())));
        Estimate groups = input.estimate().grouped(keys, calls.size());
        return input.then(new Aggregate(keys, calls), emitted, groups)
                .needing(false, !keys.isEmpty() && groups.unfiltered() > FEW_GROUPS);
    }

    /**
     * The fragment that emits an aggregate's final rows.
     *
     * @param first the phase that reads the input; the same as {@code last} if there is only one
     */
    static Fragment complete(
            BatchPhysicalGroupAggregateBase first, BatchPhysicalGroupAggregateBase last, Fragment input) {
        if (input.isOneRow()
                && first.grouping().length == 0
                && callsOf(first).stream()
                        .allMatch(call -> call.getAggregation().getKind() == SqlKind.SINGLE_VALUE)) {
            return input.withColumns(callsOf(first).stream()
                            .map(call -> input.columns().get(call.getArgList().get(0)))
                            .toList())
                    .needing(true, false);
        }
        Fragment buffers = partial(first, input);
        List<Expr> columns =
                new ArrayList<>(buffers.columns().subList(0, first.grouping().length + first.auxGrouping().length));
        if (last instanceof BatchPhysicalSortAggregate && columns.stream().anyMatch(Aggregates::isReal)) {
            throw new Unsupported(
                    "Flink groups these floating-point keys by sorting, which has its own rules for zeros and NaN");
        }
        Iterator<Expr> buffer = buffers.columns().listIterator(columns.size());
        for (AggregateCall call : callsOf(first)) {
            LogicalType type = FlinkTypeFactory.toLogicalType(
                    last.getRowType().getFieldList().get(columns.size()).getType());
            columns.add(
                    call.getAggregation().getKind() == SqlKind.AVG
                            ? new Expr.Call(Op.AVERAGE, List.of(buffer.next(), buffer.next()), type)
                            : buffer.next());
        }
        return buffers.withColumns(columns).needing(true, false);
    }

    /** Whether file statistics can answer a local aggregate. Flink's own rule then offers it to the source. */
    static boolean followsFromStatistics(RelNode node) {
        return node instanceof BatchPhysicalGroupAggregateBase local
                && !local.isFinal()
                && local.grouping().length == 0
                && !callsOf(local).isEmpty()
                && callsOf(local).stream()
                        .allMatch(call -> call.getAggregation().getKind().belongsTo(FROM_STATISTICS)
                                && !call.hasFilter()
                                && !isReal(call))
                && (LakeScans.tableOf(local.getInput()) != null
                        || (local.getInput() instanceof Calc calc
                                && calc.getProgram().getCondition() == null
                                && LakeScans.tableOf(calc.getInput()) != null
                                && callsOf(local).stream()
                                        .allMatch(call -> call.getArgList().isEmpty())));
    }

    /** The digests of the final aggregates that occur twice and whose result depends on the order of their rows. */
    static Set<String> repeatedRealSums(RelNode root) {
        List<RelNode> sums = LakeScans.nodes(root)
                .filter(node -> node instanceof BatchPhysicalGroupAggregateBase aggregate
                        && aggregate.isFinal()
                        && hasRealSum(aggregate))
                .toList();
        Set<String> seen = new HashSet<>();
        return sums.size() < 2
                ? Set.of()
                : sums.stream()
                        .map(FlinkRelOptUtil::getDigest)
                        .filter(digest -> !seen.add(digest))
                        .collect(Collectors.toSet());
    }

    static boolean hasRealSum(BatchPhysicalGroupAggregateBase aggregate) {
        return callsOf(aggregate).stream()
                .anyMatch(
                        call -> isReal(call) && !call.getAggregation().getKind().belongsTo(FROM_STATISTICS));
    }

    static List<Expr> keysOf(BatchPhysicalGroupAggregateBase aggregate, Fragment input) {
        return IntStream.concat(Arrays.stream(aggregate.grouping()), Arrays.stream(aggregate.auxGrouping()))
                .mapToObj(key -> primitive(input.columns().get(key)))
                .toList();
    }

    static List<AggregateCall> callsOf(BatchPhysicalGroupAggregateBase aggregate) {
        return JavaScalaConversionUtil.toJava(aggregate.getAggCallList());
    }

    static Expr primitive(Expr value) {
        if (!SortableValues.isSupported(value.type())) {
            throw new Unsupported("it compares or holds " + value + ", which has the type " + value.type());
        }
        return value;
    }

    static boolean isReal(Expr value) {
        return value.type().is(LogicalTypeFamily.APPROXIMATE_NUMERIC);
    }

    private static boolean isReal(AggregateCall call) {
        return SqlTypeName.APPROX_TYPES.contains(call.getType().getSqlTypeName());
    }

    private static List<Aggregate.Call> buffers(AggregateCall call, List<Expr> columns) {
        SqlKind kind = call.getAggregation().getKind();
        Expr filter = call.hasFilter() ? columns.get(call.filterArg) : null;
        if (call.isDistinct()
                || call.isApproximate()
                || call.getArgList().size() > 1
                || (call.getArgList().isEmpty() && kind != SqlKind.COUNT)) {
            throw unsupported(call);
        }
        if (call.getArgList().isEmpty()) {
            return List.of(Aggregate.Call.countRows(filter));
        }
        Expr argument = primitive(columns.get(call.getArgList().get(0)));
        Aggregate.Call count = new Aggregate.Call(Aggregate.Function.COUNT, argument, filter, new BigIntType(false));
        LogicalType type = FlinkTypeFactory.toLogicalType(call.getType());
        return switch (kind) {
            case COUNT -> List.of(count);
            case MIN, MAX ->
                List.of(new Aggregate.Call(
                        Aggregate.Function.valueOf(kind.name()),
                        argument,
                        filter,
                        argument.type().copy(true)));
            case SUM, SUM0 -> {
                if (!type.is(argument.type().getTypeRoot())
                        || SortableValues.scale(type) != SortableValues.scale(argument.type())) {
                    throw unsupported(call);
                }
                yield List.of(
                        new Aggregate.Call(Aggregate.Function.valueOf(kind.name()), argument, filter, type.copy(true)));
            }
            case AVG ->
                List.of(new Aggregate.Call(Aggregate.Function.SUM0, argument, filter, widest(argument.type())), count);
            default -> throw unsupported(call);
        };
    }

    /** The type in which Flink's AVG sums. */
    private static LogicalType widest(LogicalType number) {
        if (number.is(LogicalTypeRoot.DECIMAL)) {
            return new DecimalType(DecimalType.MAX_PRECISION, SortableValues.scale(number));
        }
        return number.is(LogicalTypeFamily.APPROXIMATE_NUMERIC) ? new DoubleType() : new BigIntType();
    }

    private static Unsupported unsupported(AggregateCall call) {
        return new Unsupported("a scan computes only COUNT, SUM, AVG, MIN and MAX of one value, and this has "
                + call.getAggregation().getName());
    }
}
