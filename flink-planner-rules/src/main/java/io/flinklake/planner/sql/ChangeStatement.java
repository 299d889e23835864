package io.flinklake.planner.sql;

import io.flinklake.write.rowlevel.StatementKind;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A MERGE, or a DELETE or UPDATE seen as a MERGE without a source. Expressions stay the user's own tokens, for Flink
 * to parse.
 *
 * @param start its first keyword after any EXPLAIN
 * @param source empty if there is none
 * @param condition of ON or WHERE; empty if there is none
 */
record ChangeStatement(
        Token start,
        StatementKind kind,
        Target target,
        List<Token> source,
        List<Token> condition,
        List<Clause> clauses) {
    /** @param alias the last part of the name, if the statement gives none */
    record Target(List<Token> name, @Nullable Token hint, Token alias) {}

    enum Match {
        MATCHED,
        NOT_MATCHED,
        NOT_MATCHED_BY_SOURCE
    }

    /**
     * One WHEN clause.
     *
     * @param start its action's keyword
     * @param condition empty if there is none
     * @param columns empty if the values are for all columns, in order
     * @param values empty for DELETE, and for {@code *}
     */
    record Clause(
            Token start,
            Match match,
            List<Token> condition,
            StatementKind action,
            List<Token> columns,
            List<List<Token>> values) {}

    boolean has(Match match) {
        return clauses.stream().anyMatch(clause -> clause.match() == match);
    }
}
