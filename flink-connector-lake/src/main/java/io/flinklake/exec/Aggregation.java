package io.flinklake.exec;

import io.flinklake.expr.Term;
import io.flinklake.value.SortableValues;
import java.io.Serializable;
import java.util.List;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;

/**
 * A local (pre-shuffle) aggregation that a reader computes on vectors in place of Flink. Its rows hold the grouping
 * keys and then the partial results.
 */
public record Aggregation(List<Term> keys, List<Partial> partials) implements Serializable {
    public enum Function {
        COUNT,
        SUM,
        /** A sum that is 0 where there is no value. */
        SUM0,
        MIN,
        MAX
    }

    /** A function of a term, whose result has the given type. */
    public record Partial(Function function, Term argument, LogicalType type) implements Serializable {
        boolean isSupported() {
            return switch (function) {
                case COUNT -> true;
                case SUM, SUM0 -> argument.type().is(LogicalTypeFamily.NUMERIC);
                // Not for floating point: Flink's MIN and MAX depend on where a NaN occurs in the input.
                case MIN, MAX -> !argument.changesForm() && SortableValues.nan(argument.type()) == null;
            };
        }
    }

    public boolean isSupported() {
        return keys.stream().noneMatch(Term::changesForm) && partials.stream().allMatch(Partial::isSupported);
    }
}
