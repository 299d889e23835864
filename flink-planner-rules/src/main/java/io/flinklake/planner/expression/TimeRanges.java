package io.flinklake.planner.expression;

import static java.util.Objects.requireNonNull;

import io.flinklake.expr.Evaluator;
import io.flinklake.expr.Expr;
import io.flinklake.expr.Op;
import io.flinklake.planner.CompiledPlanCheck;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ValueSet;
import io.flinklake.table.LakeTableSource;
import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.RowBatch;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.core.TableScan;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.calcite.util.DateString;
import org.apache.calcite.util.TimestampString;
import org.apache.flink.table.planner.utils.ShortcutUtils;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/**
 * Derives ranges of a time column from conditions on its day, month or year, such as {@code YEAR(ts) = 2026}. It runs
 * Flink's own code for each day of the table's span, so it needs no rules for inverting functions, and conditions
 * need not be monotone.
 */
public final class TimeRanges {
    private static final long DAY = 86_400;
    private static final long HOUR = 3600;

    /** Of more ranges than this, only the span is kept. */
    private static final int MOST_RANGES = 128;

    private final Expr.Input column;

    private final long seconds;
    private final Evaluator evaluator;
    private final RowBatch samples;

    private TimeRanges(Expr.Input column, TimeBuckets buckets, long seconds, Evaluator evaluator) {
        this.column = column;

        this.seconds = seconds;
        this.evaluator = evaluator;
        LeafVector values = buckets.samples();
        this.samples = new RowBatch(values.size(), column.index() + 1, any -> values);
    }

    /** Filters that every row passes for which the conjuncts, over a scan's columns, are TRUE. At most one for each column. */
    public static List<Filter.In> impliedBy(List<RexNode> conjuncts, TableScan scan, LakeTableSource source) {
        ExprConverter converter = new ExprConverter(scan.getCluster(), scan.getRowType());
        List<Expr> tests = new ArrayList<>();
        for (RexNode conjunct : conjuncts) {
            try {
                if (RelOptUtil.InputFinder.bits(conjunct).asList().stream()
                        .anyMatch(index ->
                                TimeFunction.isTime(converter.column(index).type()))) {
                    tests.add(converter.convert(conjunct));
                }
            } catch (Unsupported e) {
                // It implies nothing.
            }
        }
        Expr all = new Expr.Call(Op.AND, tests, new BooleanType());
        List<Filter.In> filters = new ArrayList<>();
        for (int index : all.inputs().stream().toArray()) {
            Expr.Input column = converter.column(index);
            ColumnRef stored = source.plan().columnOf(column);
            long seconds = leaves(all)
                    .filter(TimeRanges::callsFlink)
                    .mapToLong(leaf -> period(leaf, column))
                    .filter(period -> period >= HOUR)
                    .min()
                    .orElse(0);
            // A compiled plan may run in another time zone.
            if (stored == null
                    || seconds == 0
                    || (column.type().is(LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE)
                            && CompiledPlanCheck.isCompiling())) {
                continue;
            }
            TimeBuckets buckets = TimeBuckets.of(
                    column.type(),
                    source.boundsOf(stored),
                    seconds,
                    ShortcutUtils.unwrapTableConfig(scan).getLocalTimeZone());
            try (Evaluator evaluator =
                    new Evaluator(ShortcutUtils.unwrapContext(scan).getClassLoader(), null)) {
                BitSet chosen = new TimeRanges(column, buckets, seconds, evaluator).mightPass(all);
                ValueSet values = buckets.valuesOf(chosen);
                if (values.cuts().size() > 2 * MOST_RANGES) {
                    chosen.set(chosen.nextSetBit(0), chosen.previousSetBit(buckets.size() - 1));
                    values = buckets.valuesOf(chosen);
                }
                if (!values.equals(ValueSet.ALL)) {
                    filters.add(new Filter.In(stored, values, chosen.get(buckets.size())));
                }
            }
        }
        return filters;
    }

    /** The filter as a condition over a scan's columns. */
    public static RexNode toCondition(Filter.In filter, TableScan scan, LakeTableSource source) {
        RexBuilder builder = scan.getCluster().getRexBuilder();
        RexNode column = builder.makeInputRef(scan, source.plan().columns().indexOf(filter.column()));
        List<RexNode> any = new ArrayList<>();
        for (ValueSet.Range range : filter.values().ranges()) {
            List<RexNode> ends = new ArrayList<>();
            if (range.from() != null) {
                ends.add(builder.makeCall(
                        SqlStdOperatorTable.GREATER_THAN_OR_EQUAL,
                        column,
                        literal(range.from(), filter.column().type(), builder)));
            }
            if (range.until() != null) {
                ends.add(builder.makeCall(
                        SqlStdOperatorTable.LESS_THAN,
                        column,
                        literal(range.until(), filter.column().type(), builder)));
            }
            any.add(RexUtil.composeConjunction(builder, ends));
        }
        if (filter.matchesNull()) {
            any.add(builder.makeCall(SqlStdOperatorTable.IS_NULL, column));
        }
        return RexUtil.composeDisjunction(builder, any);
    }

    /** The buckets in which a test may be TRUE. The bit after theirs stands for NULL. */
    private BitSet mightPass(Expr test) {
        BitSet chosen = new BitSet();
        if (test instanceof Expr.Call call && call.op() == Op.OR) {
            test.operands().forEach(operand -> chosen.or(mightPass(operand)));
            return chosen;
        }
        boolean isJunction = isJunction(test);
        if (!isJunction && period(test, column) >= seconds) {
            Arrays.stream(evaluator.filter(test).passing(samples)).forEach(chosen::set);
            return chosen;
        }
        chosen.set(0, samples.size());
        if (isJunction) {
            test.operands().forEach(operand -> chosen.and(mightPass(operand)));
        }
        return chosen;
    }

    /** For how many seconds an expression keeps its value, if it reads only this column and cannot fail; otherwise 0. */
    private static long period(Expr value, Expr.Input column) {
        if (value instanceof Expr.Input) {
            return value.equals(column) && column.type().is(LogicalTypeRoot.DATE) ? DAY : 0;
        } else if (value instanceof Expr.Call call && call.op() == Op.COARSEN) {
            return call.operands().get(0).equals(column)
                    ? requireNonNull(((Expr.Literal) call.operands().get(2)).value())
                            .asLong()
                    : 0;
        }
        return value.canFail()
                ? 0
                : value.operands().stream()
                        .mapToLong(operand -> period(operand, column))
                        .min()
                        .orElse(DAY);
    }

    private static Stream<Expr> leaves(Expr test) {
        return isJunction(test) ? test.operands().stream().flatMap(TimeRanges::leaves) : Stream.of(test);
    }

    private static boolean isJunction(Expr test) {
        return test instanceof Expr.Call call && (call.op() == Op.AND || call.op() == Op.OR);
    }

    /** Whether there is a function in it. The source understands plain comparisons by itself. */
    private static boolean callsFlink(Expr value) {
        return value instanceof Expr.Generated || value.operands().stream().anyMatch(TimeRanges::callsFlink);
    }

    private static RexNode literal(SortableValue value, LogicalType type, RexBuilder builder) {
        BigInteger units = SortableValues.toUnits(type, value);
        if (type.is(LogicalTypeRoot.DATE)) {
            return builder.makeDateLiteral(DateString.fromDaysSinceEpoch(units.intValueExact()));
        }
        TimestampString time = TimestampString.fromMillisSinceEpoch(
                units.divide(BigInteger.TEN.pow(SortableValues.scale(type) - 3)).longValueExact());
        int precision = LogicalTypeChecks.getPrecision(type);
        return type.is(LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE)
                ? builder.makeTimestampWithLocalTimeZoneLiteral(time, precision)
                : builder.makeTimestampLiteral(time, precision);
    }
}
