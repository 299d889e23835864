package io.flinklake.planner.sql;

import io.flinklake.metastore.TableLocation;
import io.flinklake.table.LakeTableFactory;
import io.flinklake.table.options.LakeOptions;
import java.io.Reader;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.calcite.server.DdlExecutor;
import org.apache.calcite.sql.SqlCall;
import org.apache.calcite.sql.SqlNodeList;
import org.apache.calcite.sql.parser.SqlAbstractParserImpl;
import org.apache.calcite.sql.parser.SqlParseException;
import org.apache.calcite.sql.parser.SqlParser;
import org.apache.calcite.sql.parser.SqlParserImplFactory;
import org.apache.calcite.util.SourceStringReader;
import org.apache.flink.sql.parser.ddl.SqlReplaceTableAs;
import org.apache.flink.sql.parser.ddl.SqlTableOption;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.factories.FactoryUtil;

/**
 * Refuses, in a session without our statements, a REPLACE TABLE whose options name the path of a stored lake table.
 * Flink would replace only the DDL, and add the new rows to the old ones.
 */
public record ReplaceRefusal(SqlParser.Config config) implements SqlParserImplFactory {
    private static final Pattern REPLACE_TABLE = Pattern.compile(
            "\\b(?:CREATE OR )?REPLACE TABLE\\b".replace(" ", "(?:" + MergeRefusal.GAP + ")++"),
            Pattern.CASE_INSENSITIVE | Pattern.DOTALL);

    public static ValidationException of(String table) {
        return new ValidationException(
                "Cannot replace %s in one commit: it is declared by connector options, and its catalog keeps only that DDL. Use INSERT OVERWRITE, or replace it in a catalog of 'type' = 'lake'."
                        .formatted(table));
    }

    public static SqlParser.Config addTo(SqlParser.Config config) {
        return config.withParserFactory(new ReplaceRefusal(config));
    }

    @Override
    public SqlAbstractParserImpl getParser(Reader text) {
        if (text instanceof SourceStringReader statement
                && REPLACE_TABLE.matcher(statement.getSourceString()).find()) {
            Map<String, String> options = optionsOfReplacement(statement.getSourceString());
            String path = options.get(LakeOptions.PATH.key());
            if (LakeTableFactory.IDENTIFIER.equals(options.get(FactoryUtil.CONNECTOR.key()))
                    && path != null
                    && TableLocation.ofPath(path, options).contents() == TableLocation.Contents.ICEBERG) {
                throw of("the table at " + path);
            }
        }
        return config.parserFactory().getParser(text);
    }

    /**
     * Returns the options of a REPLACE TABLE. Any other statement gives none, and so does a syntax error, which Flink
     * then reports.
     */
    private Map<String, String> optionsOfReplacement(String statement) {
        Map<String, String> options = new HashMap<>();
        try {
            if (SqlParser.create(statement, config).parseStmtList().stream()
                    .anyMatch(SqlReplaceTableAs.class::isInstance)) {
                // Parse it again as a CREATE TABLE: the REPLACE node cannot list its operands, and its getters differ
                // between Flink releases.
                String create = REPLACE_TABLE.matcher(statement).replaceAll("CREATE TABLE");
                ((SqlCall) SqlParser.create(create, config).parseStmtList().get(0))
                        .getOperandList().stream()
                                .flatMap(
                                        operand -> operand instanceof SqlNodeList list ? list.stream() : Stream.empty())
                                .filter(SqlTableOption.class::isInstance)
                                .map(SqlTableOption.class::cast)
                                .forEach(option -> options.put(option.getKeyString(), option.getValueString()));
            }
        } catch (SqlParseException e) {
            return Map.of();
        }
        return options;
    }

    @Override
    public DdlExecutor getDdlExecutor() {
        return config.parserFactory().getDdlExecutor();
    }
}
