package io.flinklake.planner.sql;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.flink.table.api.SqlParserException;
import org.jspecify.annotations.Nullable;

/** Refuses an IN list that would keep Flink's planner busy for minutes, before the planner sees it. */
final class InLists {
    static final int MOST_VALUES = 100_000;

    private static final class Bracket {
        final Token start;
        final boolean isList;
        int commas;

        Bracket(Token start, boolean isList) {
            this.start = start;
            this.isList = isList;
        }
    }

    private final List<List<Token>> tables = new ArrayList<>();
    private @Nullable Token tooLong;

    private InLists() {}

    /** Checks a statement's IN lists, unless the statement names no lake table. */
    static void check(StatementText script, Predicate<List<Token>> isOurs) {
        if (script.text().length() < 2 * MOST_VALUES) {
            return;
        }
        InLists lists = new InLists();
        try {
            lists.walk(new TokenCursor(script));
        } catch (SqlParserException leftToFlink) {
            return;
        }
        if (lists.tooLong != null && lists.tables.stream().anyMatch(isOurs)) {
            throw script.error(
                    lists.tooLong.start(),
                    "this IN list has more than " + MOST_VALUES + " values. Put them into a table, and join that");
        }
    }

    private void walk(TokenCursor in) {
        Deque<Bracket> open = new ArrayDeque<>();
        boolean followsIn = false;
        while (in.peek().kind() != Token.Kind.END) {
            Token token = in.take();
            Bracket inner = open.peek();
            if (token.is("(")) {
                open.push(new Bracket(token, followsIn));
            } else if (token.is(")")) {
                open.poll();
            } else if (token.is(",")) {
                if (inner != null && inner.isList && ++inner.commas == MOST_VALUES) {
                    tooLong = inner.start;
                }
            } else if (Stream.of("FROM", "JOIN", "INTO", "UPDATE", "USING").anyMatch(token::is)
                    && in.peek().isName()) {
                tables.add(in.dottedName("a table"));
            }
            followsIn = token.is("IN");
        }
    }
}
