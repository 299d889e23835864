package io.flinklake.planner.sql;

import java.util.List;
import org.apache.calcite.sql.SqlMerge;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlNodeList;
import org.apache.calcite.sql.SqlSelect;
import org.apache.calcite.sql.SqlTableRef;
import org.apache.flink.table.planner.parse.CalciteParser;

/**
 * Parses parts of a statement into Calcite's trees, whose nodes keep their lines and columns in the user's text. Each
 * call makes a new tree, because validation changes a tree in place.
 */
record Fragments(StatementText script, CalciteParser parser) {
    SqlNode expression(List<Token> tokens) {
        return parser.parseExpression(
                script.only(tokens.get(0).start(), last(tokens).end()));
    }

    /**
     * Parses the source after USING. Flink's grammar has a simple MERGE, so we parse the statement up to the source
     * with a dummy ending.
     */
    SqlNode source(ChangeStatement merge) {
        String start = script.only(merge.start().start(), last(merge.source()).end());
        return ((SqlMerge) parser.parse(start + " ON TRUE WHEN MATCHED THEN UPDATE SET a = 1")).getSourceTableRef();
    }

    SqlNodeList hints(Token hint) {
        SqlSelect select = (SqlSelect) parser.parse("SELECT * FROM t " + hint.value());
        return select.getFrom() instanceof SqlTableRef table ? table.operand(1) : SqlNodeList.EMPTY;
    }

    private static Token last(List<Token> tokens) {
        return tokens.get(tokens.size() - 1);
    }
}
