package io.flinklake.exec;

import io.flinklake.expr.Expr;
import java.io.Serializable;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * Joins the rows that pass through, the left side, with a relation that the reader computes itself, the right side.
 * It emits the left columns, followed by the right ones unless it is a semi or anti join.
 *
 * @param condition over the columns of both sides; it is tested for the pairs whose keys are equal
 * @param holdsLeft whether to hash the left rows and scan the right side past them, instead of the other way round
 */
public record Join(
        Kind kind,
        List<LogicalType> leftTypes,
        Relation right,
        List<Key> keys,
        @Nullable Expr condition,
        boolean holdsLeft)
        implements Stage {
    public enum Kind {
        INNER,
        LEFT,
        SEMI,
        ANTI;

        public boolean emitsPairs() {
            return this == INNER || this == LEFT;
        }

        /** Whether a left row without a match is dropped. */
        public boolean needsMatch() {
            return this == INNER || this == SEMI;
        }
    }

    /** Two expressions of the same sortable form, each over its own side's columns. */
    public record Key(Expr left, Expr right, boolean nullEqualsNull) implements Serializable {
        @Override
        public String toString() {
            return left + (nullEqualsNull ? " IS NOT DISTINCT FROM " : " = ") + right;
        }
    }

    @Override
    public Demand open(Demand output, Execution execution) {
        return new Joiner(this, output, execution).open();
    }

    @Override
    public List<Expr> expressions() {
        return Stream.concat(
                        keys.stream().flatMap(key -> Stream.of(key.left(), key.right())), Stream.ofNullable(condition))
                .toList();
    }

    List<Expr> leftKeys() {
        return keys.stream().map(Key::left).toList();
    }

    List<Expr> rightKeys() {
        return keys.stream().map(Key::right).toList();
    }

    @Override
    public String toString() {
        return "%s join(on=%s%s, build=%s, right=[%s])"
                .formatted(
                        kind.name().toLowerCase(Locale.ROOT),
                        keys,
                        condition == null ? "" : ", where=" + condition,
                        holdsLeft ? "left" : "right",
                        right);
    }
}
