package io.flinklake.e2e.tester;

import java.math.BigDecimal;
import java.util.List;

/** The types of generated values. Flink and DuckDB compute and print each of them alike. */
enum Type {
    INT("INT"),
    STRING("STRING"),
    DECIMAL("DECIMAL(12, 2)"),
    TIMESTAMP("TIMESTAMP(3)"),
    BOOLEAN("BOOLEAN");

    private static final List<Type> BY_FREQUENCY =
            List.of(INT, INT, INT, INT, INT, STRING, STRING, STRING, DECIMAL, TIMESTAMP, BOOLEAN);

    final String sql;

    Type(String sql) {
        this.sql = sql;
    }

    static Type any(Dice dice) {
        return dice.pick(BY_FREQUENCY);
    }

    /** The text of a time so many minutes into the one day that all data lies in. */
    static String time(int minutes) {
        return "2024-03-01 %02d:%02d:00".formatted(minutes / 60, minutes % 60);
    }

    /**
     * One of a few values, so that joins and filters often match.
     *
     * @param tame whether to keep to positive numbers and a part of the strings, as a table's first rows may
     */
    Object value(Dice dice, boolean tame) {
        return switch (this) {
            case INT -> tame || dice.percent(60) ? dice.between(1, 7) : dice.between(-12, 0);
            case STRING -> tame ? dice.pick("a", "b", "c") : dice.pick("a", "a", "b", "b", "c", "ab", "B", "é");
            case DECIMAL -> BigDecimal.valueOf(75L * (int) INT.value(dice, tame), 2);
            case TIMESTAMP -> time(15 * dice.between(0, 12));
            case BOOLEAN -> dice.percent(50);
        };
    }

    String literal(Object value) {
        if (value == null) {
            return "CAST(NULL AS " + sql + ")";
        }
        return switch (this) {
            case STRING -> "'" + value + "'";
            case TIMESTAMP -> "TIMESTAMP '" + value + "'";
            default -> value.toString();
        };
    }

    /** What the shrinker puts in place of an expression. */
    String simplestLiteral() {
        return switch (this) {
            case INT -> "1";
            case STRING -> "'a'";
            case DECIMAL -> "0.75";
            case TIMESTAMP -> literal(time(0));
            case BOOLEAN -> "TRUE";
        };
    }
}
