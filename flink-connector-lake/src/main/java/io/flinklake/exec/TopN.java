package io.flinklake.exec;

import io.flinklake.expr.Expr;
import io.flinklake.value.SortableValues;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import java.io.Serializable;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

/**
 * Drops rows that cannot be among the first of their group in some order. It may let more through, and in any order:
 * Flink's own operator follows it, and makes the final choice.
 *
 * @param types the types of the rows' columns
 * @param keepsTies whether rows that equal the last of the first rows count as well, as they do for RANK
 */
public record TopN(List<LogicalType> types, List<Expr> groupBy, List<SortKey> orderBy, int count, boolean keepsTies)
        implements Stage {
    public record SortKey(Expr value, boolean descending, boolean nullsFirst) implements Serializable {
        /** Negative if entry i comes before entry j. Both zeros are equal, and NaN is the greatest number. */
        int compare(LeafVector left, int i, LeafVector right, int j) {
            if (left.isNullAt(i) || right.isNullAt(j)) {
                return Boolean.compare(left.isNullAt(i), right.isNullAt(j)) * (nullsFirst ? -1 : 1);
            }
            int order = Integer.signum(left.compare(i, right, j));
            return order != 0 && isZero(left, i) && isZero(right, j) ? 0 : descending ? -order : order;
        }

        boolean isZero(LeafVector values, int i) {
            return isReal()
                    && !values.isNullAt(i)
                    && (((LongVector) values).getLong(i) == 0 || ((LongVector) values).getLong(i) == -1);
        }

        private boolean isReal() {
            LogicalTypeRoot type = value.type().getTypeRoot();
            return type == LogicalTypeRoot.DOUBLE || type == LogicalTypeRoot.FLOAT;
        }

        @Override
        public String toString() {
            return value + (descending ? " DESC" : " ASC");
        }
    }

    @Override
    public Demand open(Demand output, Execution execution) {
        BitSet needed = output.columnsAnd(expressions());
        boolean canHold = output.columns().stream().allMatch(column -> SortableValues.isSupported(types.get(column)));
        return new Demand(
                canHold
                        ? BatchSplitter.before(
                                new TopNHeaps(this, output, execution),
                                expressions(),
                                output.columns(),
                                types,
                                execution)
                        : output.operator(),
                needed,
                List.of(),
                groupBy.isEmpty() && !orderBy.get(0).value().makesStrings()
                        ? new TopRows(orderBy.get(0), count)
                        : null);
    }

    @Override
    public List<Expr> expressions() {
        return Stream.concat(groupBy.stream(), orderBy.stream().map(SortKey::value))
                .toList();
    }

    @Override
    public String toString() {
        return "top(%d%s, orderBy=%s)".formatted(count, groupBy.isEmpty() ? "" : ", partitionBy=" + groupBy, orderBy);
    }
}
