package io.flinklake.planner.sql;

import static org.apache.calcite.sql.parser.SqlParserPos.ZERO;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlCall;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlNodeList;
import org.apache.calcite.sql.SqlSelect;
import org.apache.calcite.sql.parser.SqlParserPos;
import org.jspecify.annotations.Nullable;

/** Builds and walks Calcite's syntax trees. */
final class SqlTrees {
    private SqlTrees() {}

    static SqlSelect select(List<SqlNode> items, SqlNode from, @Nullable SqlNode where) {
        return new SqlSelect(
                ZERO, null, new SqlNodeList(items, ZERO), from, where, null, null, null, null, null, null, null, null);
    }

    static SqlIdentifier name(String... parts) {
        return new SqlIdentifier(List.of(parts), ZERO);
    }

    /** The node and all below it, subqueries included. */
    static Stream<SqlNode> nodes(@Nullable SqlNode node) {
        List<SqlNode> children = node instanceof SqlCall call
                ? call.getOperandList()
                : node instanceof SqlNodeList list ? list.getList() : List.of();
        return Stream.concat(Stream.ofNullable(node), children.stream().flatMap(SqlTrees::nodes));
    }

    static Stream<SqlIdentifier> identifiers(SqlNode node) {
        return nodes(node).filter(SqlIdentifier.class::isInstance).map(SqlIdentifier.class::cast);
    }

    /** Replaces the first {@code parts} parts of a name, possibly none, by a single qualifier. */
    static void requalify(SqlIdentifier name, int parts, String qualifier) {
        Stream<SqlParserPos> kept =
                IntStream.range(parts, name.names.size()).mapToObj(name::getComponentParserPosition);
        name.setNames(
                Stream.concat(Stream.of(qualifier), name.names.stream().skip(parts))
                        .toList(),
                Stream.concat(Stream.of(name.getComponentParserPosition(0)), kept)
                        .toList());
    }
}
