package io.flinklake.planner.sql;

import org.apache.flink.table.api.SqlParserException;

/** The text of a statement, and places in it as people count them. */
record Script(String text) {
    SqlParserException error(int offset, String problem) {
        return new SqlParserException("Invalid statement at " + place(offset) + ": " + problem + ".");
    }

    String place(int offset) {
        String before = text.substring(0, offset);
        return "line " + (before.chars().filter(c -> c == '\n').count() + 1) + ", column "
                + (offset - before.lastIndexOf('\n'));
    }

    int offset(int line, int column) {
        int start = 0;
        for (int i = 1; i < line; i++) {
            start = text.indexOf('\n', start) + 1;
        }
        return Math.min(start + column - 1, text.length());
    }
}
