package io.flinklake.planner.sql;

import java.io.Reader;
import java.util.regex.Pattern;
import org.apache.calcite.server.DdlExecutor;
import org.apache.calcite.sql.parser.SqlAbstractParserImpl;
import org.apache.calcite.sql.parser.SqlParserImplFactory;
import org.apache.calcite.util.SourceStringReader;
import org.apache.flink.table.api.ValidationException;

/**
 * Tells a session without our statements why its MERGE fails. No catalog is in reach here, so it answers for any
 * target; Flink would refuse them all.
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
