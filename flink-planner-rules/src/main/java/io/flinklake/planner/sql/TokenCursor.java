package io.flinklake.planner.sql;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;

/** Walks over a statement's tokens, and cuts out expressions without parsing them. */
final class TokenCursor {
    /**
     * Keywords that we refuse at the top level of an expression. Flink's parser accepts them after any expression in
     * brackets, and its validator then crashes.
     */
    private static final List<String> QUERY_CLAUSES = List.of("ORDER", "LIMIT", "OFFSET", "FETCH");

    private final StatementText script;
    private final Tokenizer tokenizer;
    private Token next;

    TokenCursor(StatementText script) {
        this.script = script;
        this.tokenizer = new Tokenizer(script);
        this.next = tokenizer.next();
    }

    Token peek() {
        return next;
    }

    Token take() {
        Token taken = next;
        next = tokenizer.next();
        return taken;
    }

    boolean accept(String text) {
        boolean found = next.is(text);
        if (found) {
            take();
        }
        return found;
    }

    void expect(String text) {
        if (!accept(text)) {
            throw expected(text);
        }
    }

    Token name(String what) {
        if (!next.isName()) {
            throw expected(what);
        }
        return take();
    }

    List<Token> dottedName(String what) {
        List<Token> parts = new ArrayList<>();
        do {
            parts.add(name(what));
        } while (accept("."));
        return parts;
    }

    /** Consumes tokens up to the statement's end, or to a stop token outside all brackets and CASE expressions. */
    List<Token> until(String what, String... stops) {
        List<Token> tokens = new ArrayList<>();
        Deque<String> closers = new ArrayDeque<>();
        while (next.kind() != Token.Kind.END
                && !next.is(";")
                && !(closers.isEmpty() && Arrays.stream(stops).anyMatch(next::is))) {
            if (closers.isEmpty() && QUERY_CLAUSES.stream().anyMatch(next::is)) {
                throw script.error(next.start(), next.value() + " belongs in a subquery, in brackets");
            } else if (next.is("(") || next.is("[") || next.is("CASE")) {
                closers.push(next.is("(") ? ")" : next.is("[") ? "]" : "END");
            } else if (!closers.isEmpty() && next.is(closers.peek())) {
                closers.pop();
            } else if (next.is(")") || next.is("]")) {
                throw closers.isEmpty()
                        ? script.error(next.start(), "this " + next.value() + " closes nothing")
                        : expected(closers.peek());
            }
            tokens.add(take());
        }
        if (!closers.isEmpty() || tokens.isEmpty()) {
            throw expected(closers.isEmpty() ? what : closers.peek());
        }
        return tokens;
    }

    void expectEnd(String alternative) {
        while (next.is(";")) {
            take();
        }
        if (next.kind() != Token.Kind.END) {
            throw expected(alternative + " or the end of the statement");
        }
    }

    RuntimeException expected(String what) {
        String found = next.kind() == Token.Kind.END ? "the end" : script.text().substring(next.start(), next.end());
        return script.error(next.start(), "expected " + what + ", but found " + found);
    }
}
