package io.flinklake.planner.workaround;

import static java.util.Objects.requireNonNull;

import io.flinklake.planner.condition.LongConditions;
import java.io.Reader;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.apache.calcite.sql.SqlBasicCall;
import org.apache.calcite.sql.SqlCall;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlJoin;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlNodeList;
import org.apache.calcite.sql.SqlSelect;
import org.apache.calcite.sql.SqlSnapshot;
import org.apache.calcite.sql.SqlTableRef;
import org.apache.calcite.sql.parser.SqlParser;
import org.apache.calcite.sql.parser.SqlParserImplFactory;
import org.apache.calcite.sql.validate.SqlValidatorUtil;
import org.apache.calcite.util.SourceStringReader;
import org.apache.calcite.util.Util;
import org.apache.flink.sql.parser.ddl.SqlReplaceTableAs;
import org.apache.flink.sql.parser.impl.FlinkSqlParserImpl;
import org.jspecify.annotations.Nullable;

/**
 * Flink's SQL parser, extended to correct the syntax tree where Flink's later steps would fail on it or misread it. It
 * is set in the planner's configuration, so that it also parses the text of views.
 */
public final class CorrectingParser extends FlinkSqlParserImpl {
    private static final int LONGEST_CHAIN = LongConditions.MOST_TERMS;

    private static final SqlParserImplFactory CORRECTING = text -> {
        CorrectingParser parser = new CorrectingParser(text);
        if (text instanceof SourceStringReader statement) {
            parser.setOriginalSql(statement.getSourceString());
        }
        return parser;
    };

    private CorrectingParser(Reader text) {
        super(text);
    }

    /** Installs this parser, unless the user has configured a custom one. */
    public static SqlParser.Config addTo(SqlParser.Config config) {
        return config.parserFactory().equals(FACTORY) ? config.withParserFactory(CORRECTING) : config;
    }

    @Override
    public SqlNodeList parseSqlStmtList() throws Exception {
        return corrected(super.parseSqlStmtList());
    }

    @Override
    public SqlNode parseSqlStmtEof() throws Exception {
        return corrected(super.parseSqlStmtEof());
    }

    @Override
    public SqlNode parseSqlExpressionEof() throws Exception {
        return corrected(super.parseSqlExpressionEof());
    }

    private static <T extends SqlNode> T corrected(T tree) {
        correct(tree);
        return tree;
    }

    private static void correct(@Nullable SqlNode node) {
        if (node instanceof SqlNodeList list) {
            list.forEach(CorrectingParser::correct);
        } else if (node instanceof SqlBasicCall chain
                && (chain.getKind() == SqlKind.AND || chain.getKind() == SqlKind.OR)) {
            List<SqlNode> terms = terms(chain);
            terms.forEach(CorrectingParser::correct);
            if (terms.size() > LONGEST_CHAIN) {
                Simplification.switchOff();
                chain.setOperand(0, balanced(chain, terms.subList(0, terms.size() / 2)));
                chain.setOperand(1, balanced(chain, terms.subList(terms.size() / 2, terms.size())));
            }
        } else if (node instanceof SqlCall call) {
            operands(call).forEach(CorrectingParser::correct);
            ExactIn.useIn(call);
            SyntaxCorrections.apply(call);
            if (call instanceof SqlBasicCall
                    && call.getOperator() instanceof ExactIn
                    && call.<SqlNodeList>operand(1).size() > LONGEST_CHAIN) {
                Simplification.switchOff();
            }
            if (call.getKind() == SqlKind.AS
                    && call.operand(0) instanceof SqlSnapshot snapshot
                    && isConstant(snapshot.getPeriod())) {
                call.setOperand(0, new AliasedSnapshot(snapshot));
            } else if (call instanceof SqlSelect select && select.getFrom() != null) {
                select.setFrom(keepingHints(select.getFrom()));
            } else if (call instanceof SqlJoin join) {
                join.setLeft(keepingHints(join.getLeft()));
                join.setRight(keepingHints(join.getRight()));
            }
        }
    }

    /** Gives a table with hints and a FOR SYSTEM_TIME AS OF its own name as an alias, without which it loses the hints. */
    private static SqlNode keepingHints(SqlNode from) {
        if (from instanceof SqlSnapshot snapshot
                && isConstant(snapshot.getPeriod())
                && snapshot.getTableRef() instanceof SqlTableRef table) {
            return SqlValidatorUtil.addAlias(
                    new AliasedSnapshot(snapshot), Util.last(table.<SqlIdentifier>operand(0).names));
        }
        return from;
    }

    /** Returns a call's operands. Some of Flink's DDL nodes throw when asked, since Flink itself never asks them. */
    private static List<SqlNode> operands(SqlCall call) {
        try {
            return call instanceof SqlReplaceTableAs replace
                    ? List.of(replace.getAsQuery())
                    : requireNonNull(call.getOperandList());
        } catch (RuntimeException e) {
            return List.of();
        }
    }

    /**
     * Flattens a chain of ANDs or ORs iteratively. The parser nests it one level for each term, which would overflow
     * the stack in the validator.
     */
    private static List<SqlNode> terms(SqlCall chain) {
        List<SqlNode> terms = new ArrayList<>();
        Deque<SqlNode> open = new ArrayDeque<>(List.of(chain));
        while (!open.isEmpty()) {
            SqlNode next = open.pop();
            if (next instanceof SqlCall call && call.getKind() == chain.getKind()) {
                open.push(call.operand(1));
                open.push(call.operand(0));
            } else {
                terms.add(next);
            }
        }
        return terms;
    }

    private static SqlNode balanced(SqlCall chain, List<SqlNode> terms) {
        if (terms.size() == 1) {
            return terms.get(0);
        }
        SqlNode first = balanced(chain, terms.subList(0, terms.size() / 2));
        SqlNode second = balanced(chain, terms.subList(terms.size() / 2, terms.size()));
        return chain.getOperator().createCall(first.getParserPosition(), first, second);
    }

    private static boolean isConstant(@Nullable SqlNode time) {
        return time instanceof SqlCall call
                ? call.getOperandList().stream().allMatch(CorrectingParser::isConstant)
                : !(time instanceof SqlIdentifier);
    }

    /**
     * A FOR SYSTEM_TIME AS OF that is followed by an alias. Flink's converter dispatches on the class of the table's
     * node. For a plain name it reads the current table, and for a name with hints it drops the hints. This class
     * therefore presents each as a node class that Flink converts correctly.
     */
    private static final class AliasedSnapshot extends SqlSnapshot {
        AliasedSnapshot(SqlSnapshot parsed) {
            super(parsed.getParserPosition(), parsed.getTableRef(), parsed.getPeriod());
        }

        @Override
        public SqlNode getTableRef() {
            SqlNode table = super.getTableRef();
            if (table instanceof SqlIdentifier name) {
                return new SqlTableRef(name.getParserPosition(), name, SqlNodeList.EMPTY);
            }
            return table instanceof SqlTableRef ? SqlValidatorUtil.addAlias(table, "$lake_past") : table;
        }
    }
}
