package io.flinklake.planner.sql;

import io.flinklake.table.TableIndexes;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.apache.flink.table.api.SqlParserException;
import org.jspecify.annotations.Nullable;

/** Parses CREATE INDEX, DROP INDEX, ALTER INDEX and SHOW INDEXES, none of which Flink has. */
final class IndexParser {
    private final TokenCursor tokens;

    private IndexParser(TokenCursor tokens) {
        this.tokens = tokens;
    }

    /** Parses an index statement, or returns null if the statement is of any other kind. */
    static @Nullable IndexStatement parse(StatementText script) {
        TokenCursor tokens;
        Token verb;
        try {
            tokens = new TokenCursor(script);
            verb = tokens.take();
        } catch (SqlParserException e) {
            return null;
        }
        IndexParser parser = new IndexParser(tokens);
        if (verb.is("SHOW") && (tokens.accept("INDEXES") || tokens.accept("INDEX"))) {
            return parser.show();
        }
        if (!(verb.is("CREATE") || verb.is("DROP") || verb.is("ALTER")) || !tokens.accept("INDEX")) {
            return null;
        }
        return verb.is("CREATE") ? parser.create() : verb.is("DROP") ? parser.drop() : parser.refresh();
    }

    private IndexStatement create() {
        boolean ifNotExists = tokens.accept("IF");
        if (ifNotExists) {
            tokens.expect("NOT");
            tokens.expect("EXISTS");
        }
        String name = tokens.name("the index's name").value();
        List<Token> table = table();
        List<TableIndexes.NamedColumn> key =
                list(() -> new TableIndexes.NamedColumn(column(), !tokens.accept("ASC") && tokens.accept("DESC")));
        List<String> included = tokens.accept("INCLUDE") ? list(this::column) : List.of();
        tokens.expectEnd(included.isEmpty() ? "INCLUDE" : ";");
        return new IndexStatement.Create(table, name, key, included, ifNotExists);
    }

    private IndexStatement drop() {
        boolean ifExists = tokens.accept("IF");
        if (ifExists) {
            tokens.expect("EXISTS");
        }
        String name = tokens.name("the index's name").value();
        List<Token> table = table();
        tokens.expectEnd(";");
        return new IndexStatement.Drop(table, name, ifExists);
    }

    private IndexStatement refresh() {
        String name = tokens.name("the index's name").value();
        List<Token> table = table();
        tokens.expect("REFRESH");
        tokens.expectEnd(";");
        return new IndexStatement.Refresh(table, name);
    }

    private IndexStatement show() {
        if (!tokens.accept("IN") && !tokens.accept("ON")) {
            tokens.expect("FROM");
        }
        List<Token> table = tokens.dottedName("a table's name");
        tokens.expectEnd(";");
        return new IndexStatement.Show(table);
    }

    private List<Token> table() {
        tokens.expect("ON");
        return tokens.dottedName("a table's name");
    }

    private String column() {
        return tokens.name("a column's name").value();
    }

    private <T> List<T> list(Supplier<T> item) {
        List<T> items = new ArrayList<>();
        tokens.expect("(");
        do {
            items.add(item.get());
        } while (tokens.accept(","));
        tokens.expect(")");
        return items;
    }
}
