package io.flinklake.table;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Comparison;
import io.flinklake.predicate.Condition;
import io.flinklake.predicate.ValueSet;
import io.flinklake.value.SortableValues;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.flink.table.expressions.CallExpression;
import org.apache.flink.table.expressions.FieldReferenceExpression;
import org.apache.flink.table.expressions.NestedFieldReferenceExpression;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.expressions.ValueLiteralExpression;
import org.apache.flink.table.functions.BuiltInFunctionDefinition;
import org.apache.flink.table.functions.BuiltInFunctionDefinitions;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Converts Flink's filter expressions into {@link Condition}s. An unsupported sub-expression becomes {@code OPAQUE}.
 * The result is either exact or passes more rows than the expression does, but never fewer.
 */
public final class ConditionConverter {
    private static final Pattern UNDERSTOOD = Pattern.compile(
            "and|or|not|is(Not)?(True|False|Null)|(not)?Equals|(less|greater)Than(OrEqual)?|like|cast",
            Pattern.CASE_INSENSITIVE);

    private final RowType table;
    private final List<ColumnRef> columns;

    /** @param columns the columns that the expressions' field indexes refer to; a greater index is a metadata column */
    public ConditionConverter(RowType table, List<ColumnRef> columns) {
        this.table = table;
        this.columns = columns;
    }

    /** Whether a call of Flink's built-in function of this name can become a filter. */
    public static boolean understands(String function) {
        return UNDERSTOOD.matcher(function).matches();
    }

    public Condition convert(ResolvedExpression expression) {
        if (expression instanceof ValueLiteralExpression literal) {
            return literal.isNull()
                    ? Condition.NULL
                    : literal.getValueAs(Boolean.class)
                            .map(truth -> truth ? Condition.TRUE : Condition.FALSE)
                            .orElse(Condition.OPAQUE);
        }
        if (expression instanceof CallExpression call
                && call.getFunctionDefinition() instanceof BuiltInFunctionDefinition function) {
            return convert(call, function.getName(), call.getResolvedChildren());
        }
        ColumnRef column = column(expression);
        return column == null ? Condition.OPAQUE : Comparison.EQUAL.of(column, true);
    }

    private Condition convert(CallExpression call, String function, List<ResolvedExpression> operands) {
        return switch (function) {
            case "and" -> Condition.and(chain(call));
            case "or" -> Condition.or(chain(call));
            case "not" -> convert(operands.get(0)).not();
            case "isTrue" -> convert(operands.get(0)).isTrue();
            case "isNotTrue" -> convert(operands.get(0)).isTrue().not();
            case "isFalse" -> convert(operands.get(0)).not().isTrue();
            case "isNotFalse" -> convert(operands.get(0)).not().isTrue().not();
            case "isNull" -> isNull(operands.get(0));
            case "isNotNull" -> isNull(operands.get(0)).not();
            case "equals" -> compare(Comparison.EQUAL, operands.get(0), operands.get(1));
            case "notEquals" ->
                compare(Comparison.EQUAL, operands.get(0), operands.get(1)).not();
            case "lessThan" -> compare(Comparison.LESS, operands.get(0), operands.get(1));
            case "greaterThan" -> compare(Comparison.LESS, operands.get(1), operands.get(0));
            case "lessThanOrEqual" -> atMost(operands.get(0), operands.get(1));
            case "greaterThanOrEqual" -> atMost(operands.get(1), operands.get(0));
            case "LIKE" -> like(operands);
            default -> Condition.OPAQUE;
        };
    }

    /**
     * Flattens a chain of ANDs or ORs iteratively. Flink nests a long chain as binary calls, too deep for recursion.
     */
    private List<Condition> chain(CallExpression root) {
        List<Condition> parts = new ArrayList<>();
        Deque<ResolvedExpression> open = new ArrayDeque<>(List.of(root));
        while (!open.isEmpty()) {
            ResolvedExpression next = open.pop();
            if (next instanceof CallExpression call
                    && call.getFunctionDefinition().equals(root.getFunctionDefinition())) {
                call.getResolvedChildren().forEach(open::push);
            } else {
                parts.add(convert(next));
            }
        }
        return parts;
    }

    private Condition isNull(ResolvedExpression operand) {
        ColumnRef column = column(operand);
        return column == null ? Condition.OPAQUE : Condition.isNull(column);
    }

    /** Converts {@code left <= right}. That is not always the negation of "greater than", since NaN can fail both. */
    private Condition atMost(ResolvedExpression left, ResolvedExpression right) {
        Condition greater = compare(Comparison.LESS, right, left);
        if (greater.exact()) {
            return greater.not();
        }
        // An inexact "less than" leaves equal values undecided, so it is also a safe approximation of "at most".
        return compare(Comparison.LESS, left, right);
    }

    private Condition compare(Comparison comparison, ResolvedExpression left, ResolvedExpression right) {
        boolean mirrored = left instanceof ValueLiteralExpression;
        ColumnRef column = column(mirrored ? right : left);
        if (column == null || !((mirrored ? left : right) instanceof ValueLiteralExpression literal)) {
            return Condition.OPAQUE;
        }
        if (literal.isNull()) {
            return Condition.NULL;
        }
        Comparison turned = mirrored && comparison == Comparison.LESS ? Comparison.GREATER : comparison;
        Class<?> valueClass = literal.getOutputDataType().getLogicalType().getDefaultConversion();
        // A cast literal keeps the digits that its type lacks (CALCITE-6322), and Flink's generated code rounds them
        // off.
        return literal.getValueAs(valueClass)
                .<Object>map(value -> value instanceof BigDecimal number
                                && literal.getOutputDataType().getLogicalType() instanceof DecimalType type
                        ? number.setScale(type.getScale(), RoundingMode.HALF_UP)
                        : value)
                .map(value -> turned.of(column, value))
                .orElse(Condition.OPAQUE);
    }

    /**
     * Converts a LIKE by its literal prefix. The prefix also ends at a backslash, because Flink treats backslashes
     * differently depending on the pattern.
     */
    private Condition like(List<ResolvedExpression> operands) {
        ColumnRef column = column(operands.get(0));
        if (operands.size() != 2
                || column == null
                || !column.type().is(LogicalTypeFamily.CHARACTER_STRING)
                || !(operands.get(1) instanceof ValueLiteralExpression literal)) {
            return Condition.OPAQUE;
        }
        String pattern = literal.getValueAs(String.class).orElse("%");
        String prefix = pattern.split("[%_\\\\]", 2)[0];
        if (prefix.isEmpty()) {
            return Condition.OPAQUE;
        }
        if (prefix.equals(pattern)) {
            return Comparison.EQUAL.of(column, pattern);
        }
        Condition starts = Condition.in(column, ValueSet.startingWith(prefix.getBytes(UTF_8)));
        return pattern.equals(prefix + "%") ? starts : Condition.and(List.of(starts, Condition.OPAQUE));
    }

    /** Returns the primitive column that the expression refers to, looking through lossless casts; otherwise null. */
    private @Nullable ColumnRef column(ResolvedExpression expression) {
        int[] path;
        if (expression instanceof FieldReferenceExpression field) {
            path = new int[] {field.getFieldIndex()};
        } else if (expression instanceof NestedFieldReferenceExpression field) {
            // A path of length 1 is really a field of a function's result, which Flink reports as the first column
            // among the function's arguments.
            path = field.getFieldIndices();
            if (path.length == 1) {
                return null;
            }
        } else if (expression instanceof CallExpression call
                && call.getFunctionDefinition().equals(BuiltInFunctionDefinitions.CAST)) {
            ColumnRef column = column(call.getResolvedChildren().get(0));
            return column != null
                            && Comparison.survivesCast(
                                    column.type(), call.getOutputDataType().getLogicalType())
                    ? column
                    : null;
        } else {
            return null;
        }
        if (path[0] >= columns.size()) {
            return null;
        }
        IntStream outer = columns.get(path[0]).path().stream().mapToInt(Integer::intValue);
        ColumnRef column = ColumnRef.of(
                table, IntStream.concat(outer, Arrays.stream(path).skip(1)).toArray());
        return SortableValues.isSupported(column.type()) ? column : null;
    }
}
