package io.flinklake.planner.sql;

import java.util.List;
import org.apache.flink.table.delegation.Parser;
import org.jspecify.annotations.Nullable;

/**
 * What follows USING.
 *
 * @param alias the name by which expressions refer to it
 * @param isNamed whether the user's text gives it that name
 */
record SourceTable(List<Token> tokens, String alias, boolean isNamed, List<String> columns) {
    static SourceTable of(List<Token> tokens, Script script, Parser parser) {
        List<String> columns = new QueryText(script)
                .add("SELECT * FROM ")
                .add(tokens)
                .parse(parser)
                .getResolvedSchema()
                .getColumnNames();
        Token name = name(tokens);
        return new SourceTable(tokens, name == null ? "$lake_source" : name.value(), name != null, columns);
    }

    QueryText addTo(QueryText query) {
        query.add(tokens);
        return isNamed ? query : query.add(" AS ").name(alias);
    }

    /** The last name outside brackets: an alias, perhaps with a column list after it, or a table's own. */
    private static @Nullable Token name(List<Token> tokens) {
        int last = tokens.size() - 1;
        if (tokens.get(last).kind() == Token.Kind.HINT) {
            last--;
        } else if (tokens.get(last).is(")")) {
            for (int depth = 0;
                    last >= 0
                            && (depth += tokens.get(last).is(")")
                                            ? 1
                                            : tokens.get(last).is("(") ? -1 : 0)
                                    > 0; ) {
                last--;
            }
            // In TABLE(...) or UNNEST(...), the word before the bracket starts the source.
            last = last >= 2 && !tokens.get(last - 1).is("TABLE") ? last - 1 : -1;
        }
        return last >= 0 && tokens.get(last).isName() ? tokens.get(last) : null;
    }
}
