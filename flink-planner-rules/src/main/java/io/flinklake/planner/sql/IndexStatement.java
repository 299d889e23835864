package io.flinklake.planner.sql;

import io.flinklake.table.TableIndexes;
import java.util.List;

/** A statement about the indexes of one table. */
sealed interface IndexStatement {
    List<Token> table();

    record Create(
            List<Token> table,
            String name,
            List<TableIndexes.NamedColumn> key,
            List<String> included,
            boolean ifNotExists)
            implements IndexStatement {}

    record Drop(List<Token> table, String name, boolean ifExists) implements IndexStatement {}

    record Refresh(List<Token> table, String name) implements IndexStatement {}

    record Show(List<Token> table) implements IndexStatement {}
}
