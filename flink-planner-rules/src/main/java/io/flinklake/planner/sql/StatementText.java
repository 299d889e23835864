package io.flinklake.planner.sql;

import org.apache.flink.table.api.SqlParserException;

/** The text of a statement, and places in it as people count them. */
record StatementText(String text) {
    SqlParserException error(int offset, String problem) {
        return new SqlParserException("Invalid statement at " + place(offset) + ": " + problem + ".");
    }

    String place(int offset) {
        String before = text.substring(0, offset);
        return "line " + (before.chars().filter(c -> c == '\n').count() + 1) + ", column "
                + (offset - before.lastIndexOf('\n'));
    }

    /** One part of the text, after as many blanks and line breaks as keep it in its place. */
    String only(int start, int end) {
        char[] part = text.substring(0, end).toCharArray();
        for (int i = 0; i < start; i++) {
            part[i] = part[i] == '\n' || part[i] == '\r' ? part[i] : ' ';
        }
        return new String(part);
    }
}
