package io.flinklake.planner.sql;

/**
 * A piece of a SQL statement.
 *
 * @param value a word or symbol as written; a quoted name without its quotes
 * @param start its offset in the statement
 * @param end the offset just past it
 */
record Token(Kind kind, String value, int start, int end) {
    enum Kind {
        /** A keyword, a plain name or a number. */
        WORD,
        QUOTED_NAME,
        STRING,
        HINT,
        SYMBOL,
        END
    }

    /** Whether this is the keyword, in any letter case, or the symbol. */
    boolean is(String text) {
        return (kind == Kind.WORD || kind == Kind.SYMBOL) && value.equalsIgnoreCase(text);
    }

    boolean isName() {
        return kind == Kind.QUOTED_NAME || (kind == Kind.WORD && !Character.isDigit(value.charAt(0)));
    }
}
