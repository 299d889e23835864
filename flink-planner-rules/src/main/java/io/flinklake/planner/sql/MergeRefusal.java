package io.flinklake.planner.sql;

import java.io.Reader;
import java.util.regex.Pattern;
import org.apache.calcite.server.DdlExecutor;
import org.apache.calcite.sql.parser.SqlAbstractParserImpl;
import org.apache.calcite.sql.parser.SqlParserImplFactory;
import org.apache.calcite.util.SourceStringReader;
import org.apache.flink.table.api.ValidationException;

/**
 * Explains why MERGE fails in a session without our statements. The parser has no access to the catalog, so this
 * refuses a MERGE on any target, as Flink would too.
 */
public record MergeRefusal(SqlParserImplFactory parsers, String whyInactive) implements SqlParserImplFactory {
    static final String GAP = "\\s++|--[^\\r\\n]*+|/\\*.*?\\*/";
    private static final String PREAMBLE =
            "EXPLAIN|EXECUTE|PLAN_ADVICE|PLAN|FOR|ESTIMATED_COST|CHANGELOG_MODE|JSON_EXECUTION_PLAN";
    private static final Pattern MERGE = Pattern.compile(
            "(?:" + GAP + "|,|(?:" + PREAMBLE + ")\\b)*+MERGE(?:" + GAP + ")++INTO\\b",
            Pattern.CASE_INSENSITIVE | Pattern.DOTALL);

    @Override
    public SqlAbstractParserImpl getParser(Reader text) {
        if (text instanceof SourceStringReader statement
                && MERGE.matcher(statement.getSourceString()).lookingAt()) {
            throw new ValidationException("Cannot run MERGE: Flink has none of its own, and " + whyInactive);
        }
        return parsers.getParser(text);
    }

    @Override
    public DdlExecutor getDdlExecutor() {
        return parsers.getDdlExecutor();
    }
}
