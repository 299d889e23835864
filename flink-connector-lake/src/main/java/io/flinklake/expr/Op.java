package io.flinklake.expr;

/**
 * The operations that have a kernel. Unless one says otherwise, it is NULL if an operand is.
 *
 * <p>The operands of arithmetic and of comparisons are both exact numbers, or else have the same sortable form.
 */
public enum Op {
    PLUS("+"),
    MINUS("-"),
    TIMES("*"),
    DIVIDE("/"),
    MOD("MOD"),
    /** A sum divided by a count, as Flink's AVG does it; NULL if the count is 0. */
    AVERAGE("AVG"),
    /** From one numeric type to another. */
    CAST("CAST"),
    EQUAL("="),
    NOT_EQUAL("<>"),
    LESS("<"),
    AT_MOST("<="),
    /** The sortable form of a DOUBLE as a BIGINT. These compare as {@link Double#compare} does. */
    DOUBLE_ORDER(""),
    /** Three-valued, like OR. An operand is evaluated only for the rows that those before it leave open. */
    AND("AND"),
    OR("OR"),
    NOT("NOT"),
    /** Never NULL, like IS_TRUE. */
    IS_NULL("IS NULL"),
    IS_TRUE("IS TRUE"),
    /** Pairs of a condition and a result, and then the result for all other rows. */
    CASE("CASE"),
    /** The pattern is a literal, and {@code %} is its only special character. */
    LIKE("LIKE"),
    CHAR_LENGTH("CHAR_LENGTH"),
    /**
     * Rounds a timestamp down to a multiple of a literal, so that a function which ignores the rest meets few distinct
     * values. Times before 1973 stay as they are: Flink's functions round negative times in different directions, and
     * until then a time zone could be off by seconds. A second literal says for how many seconds of local time the
     * function stays the same.
     */
    COARSEN("");

    final String symbol;

    Op(String symbol) {
        this.symbol = symbol;
    }
}
