package io.flinklake.planner.sql;

import io.flinklake.planner.sql.ChangeStatement.Clause;
import io.flinklake.planner.sql.ChangeStatement.Match;
import io.flinklake.write.rowlevel.StatementKind;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Splits a MERGE, DELETE or UPDATE into its clauses. The head is parsed separately, so that a statement on another
 * connector's table can be left to Flink before we parse the rest.
 */
final class ChangeParser {
    /**
     * The start of a statement, up to its target table, which decides whether we or Flink handle it.
     *
     * @param explain the details that an EXPLAIN asks for; null if there is no EXPLAIN
     */
    record Head(
            @Nullable Set<String> explain,
            Token start,
            StatementKind kind,
            List<Token> table,
            @Nullable Token hint) {}

    private static final Set<String> DETAILS =
            Set.of("ESTIMATED_COST", "CHANGELOG_MODE", "JSON_EXECUTION_PLAN", "PLAN_ADVICE");

    private final StatementText script;
    private final TokenCursor in;

    ChangeParser(StatementText script) {
        this.script = script;
        this.in = new TokenCursor(script);
    }

    /** Parses the head, or returns null if the statement is not a MERGE, DELETE or UPDATE. */
    @Nullable
    Head head() {
        Set<String> explain = in.accept("EXPLAIN") ? details() : null;
        in.accept("EXECUTE");
        Token start = in.peek();
        StatementKind kind;
        if (in.accept("MERGE")) {
            in.expect("INTO");
            kind = StatementKind.MERGE;
        } else if (in.accept("UPDATE")) {
            kind = StatementKind.UPDATE;
        } else if (in.accept("DELETE") && in.accept("FROM")) {
            kind = StatementKind.DELETE;
        } else {
            return null;
        }
        List<Token> table = in.dottedName("a table");
        return new Head(explain, start, kind, table, in.peek().kind() == Token.Kind.HINT ? in.take() : null);
    }

    /** Parses the rest of the statement, after {@link #head}. */
    ChangeStatement rest(Head head) {
        boolean hasAlias = in.accept("AS")
                || (in.peek().isName() && Stream.of("USING", "SET", "WHERE").noneMatch(in.peek()::is));
        Token alias =
                hasAlias ? in.name("an alias") : head.table().get(head.table().size() - 1);
        ChangeStatement.Target target = new ChangeStatement.Target(head.table(), head.hint(), alias);
        if (head.kind() != StatementKind.MERGE) {
            Clause clause = head.kind() == StatementKind.UPDATE
                    ? update(in.peek(), Match.MATCHED, List.of())
                    : new Clause(alias, Match.MATCHED, List.of(), StatementKind.DELETE, List.of(), List.of());
            if (head.kind() == StatementKind.UPDATE && clause.values().isEmpty()) {
                throw script.error(clause.start().start(), "SET * needs the source of a MERGE");
            }
            List<Token> where = in.accept("WHERE") ? in.until("a condition") : List.of();
            in.expectEnd("WHERE");
            return new ChangeStatement(head.start(), head.kind(), target, List.of(), where, List.of(clause));
        }
        in.expect("USING");
        List<Token> source = in.until("a table or a subquery", "ON", "WHEN");
        in.expect("ON");
        List<Token> on = in.until("a condition", "WHEN");
        List<Clause> clauses = new ArrayList<>();
        do {
            clauses.add(clause());
        } while (in.peek().is("WHEN"));
        in.expectEnd("WHEN");
        return new ChangeStatement(head.start(), StatementKind.MERGE, target, source, on, clauses);
    }

    private Set<String> details() {
        Set<String> details = new HashSet<>();
        if (in.accept("PLAN")) {
            in.accept("FOR");
        }
        while (DETAILS.stream().anyMatch(in.peek()::is)) {
            details.add(in.take().value().toUpperCase(Locale.ROOT));
            in.accept(",");
        }
        return details;
    }

    private Clause clause() {
        in.expect("WHEN");
        Match match = in.accept("NOT") ? Match.NOT_MATCHED : Match.MATCHED;
        in.expect("MATCHED");
        if (match == Match.NOT_MATCHED && in.accept("BY") && !in.accept("TARGET")) {
            if (!in.accept("SOURCE")) {
                throw in.expected("SOURCE or TARGET");
            }
            match = Match.NOT_MATCHED_BY_SOURCE;
        }
        List<Token> condition = in.accept("AND") ? in.until("a condition", "THEN", "WHEN") : List.of();
        in.expect("THEN");
        Token start = in.peek();
        if (match == Match.NOT_MATCHED) {
            in.expect("INSERT");
            return insert(start, condition);
        }
        if (in.accept("DELETE")) {
            return new Clause(start, match, condition, StatementKind.DELETE, List.of(), List.of());
        }
        if (!in.accept("UPDATE")) {
            throw in.expected("UPDATE or DELETE");
        }
        Clause update = update(start, match, condition);
        if (match == Match.NOT_MATCHED_BY_SOURCE && update.values().isEmpty()) {
            throw script.error(start.start(), "SET * needs a source row, and this clause has none");
        }
        return update;
    }

    private Clause update(Token start, Match match, List<Token> condition) {
        in.expect("SET");
        List<List<Token>> columns = new ArrayList<>();
        List<List<Token>> values = new ArrayList<>();
        if (!in.accept("*")) {
            do {
                columns.add(in.dottedName("a column"));
                in.expect("=");
                values.add(in.until("a value", ",", "WHEN", "WHERE"));
            } while (in.accept(","));
        }
        return new Clause(start, match, condition, StatementKind.UPDATE, columns, values);
    }

    private Clause insert(Token start, List<Token> condition) {
        List<List<Token>> columns = new ArrayList<>();
        List<List<Token>> values = new ArrayList<>();
        if (!in.accept("*")) {
            if (in.accept("(")) {
                do {
                    columns.add(in.dottedName("a column"));
                } while (in.accept(","));
                in.expect(")");
            }
            in.expect("VALUES");
            in.expect("(");
            do {
                values.add(in.until("a value", ",", ")"));
            } while (in.accept(","));
            in.expect(")");
        }
        return new Clause(start, Match.NOT_MATCHED, condition, StatementKind.INSERT, columns, values);
    }
}
