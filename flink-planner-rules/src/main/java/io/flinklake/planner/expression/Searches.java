package io.flinklake.planner.expression;

import static java.util.Objects.requireNonNull;

import io.flinklake.expr.Expr;
import io.flinklake.expr.Op;
import io.flinklake.predicate.ValueSet;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.util.Sarg;
import org.apache.flink.table.planner.plan.utils.RexLiteralUtil;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

/** Converts Calcite's SEARCH, which stands for IN lists, BETWEEN and other tests of one value against constants. */
final class Searches {
    private static final int MOST_RANGES = 20;
    private static final int MOST_SHOWN = 10;

    private final Expr value;
    private final LogicalType constantType;

    private Searches(Expr value, LogicalType constantType) {
        this.value = value;
        this.constantType = constantType;
    }

    /** Throws {@link Unsupported} if no kernel gives exactly Flink's result. */
    static Expr of(Expr value, RexLiteral constants) {
        Sarg<?> sarg = requireNonNull(constants.getValueAs(Sarg.class));
        Expr test = new Searches(value, ExprConverter.typeOf(constants)).test(sarg);
        return switch (sarg.nullAs) {
            case TRUE -> Expr.test(Op.OR, Expr.test(Op.IS_NULL, value), test);
            case FALSE -> Expr.test(Op.IS_TRUE, test);
            case UNKNOWN -> test;
        };
    }

    private <C extends Comparable<C>> Expr test(Sarg<C> sarg) {
        if (!sarg.isPoints() && !sarg.isComplementedPoints()) {
            return ranges(sarg);
        }
        Expr isListed = points((sarg.isPoints() ? sarg.rangeSet : sarg.rangeSet.complement())
                .asRanges().stream()
                        .map(point -> literal(point.lowerEndpoint()))
                        .toList());
        return sarg.isPoints() ? isListed : Expr.test(Op.NOT, isListed);
    }

    private Expr points(List<Expr.Literal> literals) {
        LogicalType type = value.type();
        // Flink casts both sides to a common type, which could pad a CHAR, and hashes floating-point numbers by their
        // bits.
        if (!Kernels.haveSameForm(type, constantType)
                || type.is(LogicalTypeRoot.CHAR)
                || type.isAnyOf(LogicalTypeFamily.APPROXIMATE_NUMERIC, LogicalTypeFamily.BINARY_STRING)) {
            throw new Unsupported("the list and the value differ in type");
        }

        return new Expr.InSet(
                value,
                ValueSet.of(literals.stream()
                        .map(Expr.Literal::value)
                        .filter(Objects::nonNull)
                        .toList()),
                literals.stream()
                        .limit(MOST_SHOWN)
                        .map(Expr.Literal::text)
                        .collect(Collectors.joining(", ", "", literals.size() > MOST_SHOWN ? ", ..." : "")));
    }

    private <C extends Comparable<C>> Expr ranges(Sarg<C> sarg) {
        var ranges = sarg.rangeSet.asRanges();
        if (ranges.size() > MOST_RANGES) {
            throw new Unsupported("there are too many ranges");
        }
        List<Expr> any = new ArrayList<>();
        for (var range : ranges) {
            List<Expr> ends = new ArrayList<>();
            if (range.hasLowerBound()) {
                ends.add(ordered(literal(range.lowerEndpoint()), value, range.contains(range.lowerEndpoint())));
            }
            if (range.hasUpperBound()) {
                ends.add(ordered(value, literal(range.upperEndpoint()), range.contains(range.upperEndpoint())));
            }
            any.add(Expr.and(ends));
        }
        return any.size() == 1 ? any.get(0) : Expr.test(Op.OR, any.toArray(Expr[]::new));
    }

    private Expr.Literal literal(Comparable<?> constant) {
        return Kernels.literal(RexLiteralUtil.toFlinkInternalValue(constant, constantType), constantType);
    }

    private static Expr ordered(Expr lower, Expr upper, boolean mayEqual) {
        Expr test = Kernels.compare(mayEqual ? Op.AT_MOST : Op.LESS, lower, upper);
        if (test == null) {
            throw new Unsupported("the bound and the value differ in type");
        }
        return test;
    }
}
