package io.flinklake.catalog.definition;

import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.table.api.SqlParserException;
import org.apache.iceberg.util.JsonUtil;
import org.jspecify.annotations.Nullable;

/**
 * The query of a view that another engine has written. Flink would look its tables up in the session's current database, so
 * the catalog hands it over as text that only flink-lake's parser accepts.
 *
 * @param catalog where unqualified names are looked up, with {@code database}
 * @param types the types that the other engine gives the columns, as SQL
 */
public record ForeignQuery(
        String view, String dialect, String catalog, String database, List<String> types, String sql) {
    private static final String MARK = "NEEDS_FLINK_LAKE_STATEMENTS ";

    /** Returns null for any other statement. */
    public static @Nullable ForeignQuery parse(String statement) {
        if (!statement.startsWith(MARK)) {
            return null;
        }
        int end = statement.indexOf('\n');
        return JsonUtil.parse(
                statement.substring(MARK.length(), end),
                json -> new ForeignQuery(
                        JsonUtil.getString("view", json),
                        JsonUtil.getString("dialect", json),
                        JsonUtil.getString("catalog", json),
                        JsonUtil.getString("database", json),
                        JsonUtil.getStringList("types", json),
                        statement.substring(end + 1)));
    }

    /** Whether a failure comes from Flink's own parser, which was given such a query. */
    public static boolean isRejectedIn(Throwable failure) {
        return failure instanceof SqlParserException
                && Stream.of(failure.getStackTrace())
                        .anyMatch(frame -> frame.getMethodName().equals("expandView"));
    }

    String format() {
        return MARK
                + JsonUtil.generate(
                        json -> {
                            json.writeStartObject();
                            json.writeStringField("view", view);
                            json.writeStringField("dialect", dialect);
                            json.writeStringField("catalog", catalog);
                            json.writeStringField("database", database);
                            JsonUtil.writeStringArray("types", types, json);
                            json.writeEndObject();
                        },
                        false)
                + "\n" + sql;
    }
}
