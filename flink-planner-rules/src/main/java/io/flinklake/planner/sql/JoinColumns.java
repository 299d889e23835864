package io.flinklake.planner.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A plain equality of a target column and a source column that the ON condition demands. The commit uses these to tell
 * which of other writers' changes could have mattered to the statement.
 */
record JoinColumns(String target, String source) {
    /** @param targetAlias and {@code targetColumns} describe the statement's target */
    static List<JoinColumns> in(
            List<Token> condition, String targetAlias, List<String> targetColumns, SourceTable source) {
        List<JoinColumns> found = new ArrayList<>();
        for (List<Token> conjunct : conjuncts(condition)) {
            int equals = IntStream.range(0, conjunct.size())
                    .filter(i -> conjunct.get(i).is("="))
                    .findFirst()
                    .orElse(0);
            List<List<Token>> sides = List.of(
                    conjunct.subList(0, equals),
                    conjunct.subList(Math.min(equals + 1, conjunct.size()), conjunct.size()));
            for (int side = 0; side < 2; side++) {
                String own = column(sides.get(side), targetAlias, targetColumns);
                String other = column(sides.get(1 - side), source.alias(), source.columns());
                if (own != null && other != null) {
                    found.add(new JoinColumns(own, other));
                }
            }
        }
        return found;
    }

    /** None where an AND might be anything but that of the whole condition. */
    private static List<List<Token>> conjuncts(List<Token> condition) {
        List<List<Token>> conjuncts = new ArrayList<>();
        int depth = 0;
        int start = 0;
        boolean isBracketed = !condition.isEmpty() && condition.get(0).is("(");
        for (int i = 0; i < condition.size(); i++) {
            Token token = condition.get(i);
            depth += token.is("(") || token.is("[") ? 1 : token.is(")") || token.is("]") ? -1 : 0;
            isBracketed &= depth > 0 || i == condition.size() - 1;
            if (depth == 0 && (token.is("OR") || token.is("CASE") || token.is("BETWEEN"))) {
                return List.of();
            } else if (depth == 0 && token.is("AND")) {
                conjuncts.addAll(conjuncts(condition.subList(start, i)));
                start = i + 1;
            }
        }
        if (isBracketed
                && condition.size() > 2
                && !condition.get(1).is("SELECT")
                && !condition.get(1).is("WITH")) {
            return conjuncts(condition.subList(1, condition.size() - 1));
        }
        conjuncts.addAll(start == 0 ? List.of(condition) : conjuncts(condition.subList(start, condition.size())));
        return conjuncts;
    }

    private static @Nullable String column(List<Token> tokens, String alias, List<String> columns) {
        boolean isQualified = tokens.size() == 3
                && tokens.get(0).isName()
                && tokens.get(0).value().equals(alias)
                && tokens.get(1).is(".");
        Token name = isQualified || tokens.size() == 1 ? tokens.get(tokens.size() - 1) : null;
        return name != null && name.isName() && columns.contains(name.value()) ? name.value() : null;
    }
}
