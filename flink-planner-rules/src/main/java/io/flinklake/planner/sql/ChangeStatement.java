package io.flinklake.planner.sql;

import io.flinklake.write.rowlevel.StatementKind;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A parsed MERGE, or a DELETE or UPDATE represented as a MERGE without a source. Expressions are kept as tokens, for
 * Flink to parse.
 *
 * @param start the first keyword after any EXPLAIN
 * @param source the tokens after USING; empty if there is no source
 * @param condition the ON or WHERE condition; empty if there is none
 */
record ChangeStatement(
        Token start,
        StatementKind kind,
        Target target,
        List<Token> source,
        List<Token> condition,
        List<Clause> clauses) {
    /** @param alias the target's alias, or the last part of its name if the statement gives none */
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
     * @param columns the dotted names of columns or of their fields; empty if the values are for all columns, in order
     * @param values empty for DELETE, and for {@code *}
     */
    record Clause(
            Token start,
            Match match,
            List<Token> condition,
            StatementKind action,
            List<List<Token>> columns,
            List<List<Token>> values) {}

    boolean has(Match match) {
        return clauses.stream().anyMatch(clause -> clause.match() == match);
    }
}
