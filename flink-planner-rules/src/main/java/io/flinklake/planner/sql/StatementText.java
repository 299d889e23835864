package io.flinklake.planner.sql;

import org.apache.flink.table.api.SqlParserException;

/** The text of a statement. It turns offsets into lines and columns for error messages. */
record StatementText(String text) {
    SqlParserException error(int offset, String problem) {
        return new SqlParserException("Invalid statement at " + place(offset) + ": " + problem + ".");
    }

    String place(int offset) {
        String before = text.substring(0, offset);
        return "line " + (before.chars().filter(c -> c == '\n').count() + 1) + ", column "
                + (offset - before.lastIndexOf('\n'));
    }

    /** Returns one part of the text, with everything before it blanked out, so that it keeps its line and column. */
    String only(int start, int end) {
        char[] part = text.substring(0, end).toCharArray();
        for (int i = 0; i < start; i++) {
            part[i] = part[i] == '\n' || part[i] == '\r' ? part[i] : ' ';
        }
        return new String(part);
    }
}
