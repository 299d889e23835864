package io.flinklake.catalog;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.table.utils.EncodingUtils;
import org.apache.iceberg.Schema;
import org.jspecify.annotations.Nullable;

/** Rewrites stored SQL expressions to reflect columns that other engines have since renamed or dropped. */
final class StoredExpressions {
    /**
     * Matches a string literal or a quoted name; Flink quotes every name. A name after a dot is a nested field, and one
     * before a bracket is a function, so neither is a column.
     */
    private static final Pattern TOKEN =
            Pattern.compile("'[^']*+'|(?<dot>\\.\\s*)?(?<name>(?:`[^`]*+`)++)(?<call>\\s*\\()?");

    private final Schema schema;
    private final Map<String, Integer> fieldIds = new HashMap<>();

    /** @param names the column names by field id, as they were when the expressions were stored */
    StoredExpressions(Schema schema, Map<String, String> names) {
        this.schema = schema;
        names.forEach((id, name) -> fieldIds.put(EncodingUtils.escapeIdentifier(name), Integer.valueOf(id)));
    }

    /** Returns the expression with the current column names, or empty if it is null or reads a dropped column. */
    Optional<String> current(@Nullable String expression) {
        if (expression == null) {
            return Optional.empty();
        }
        StringBuilder text = new StringBuilder();
        Matcher token = TOKEN.matcher(expression);
        while (token.find()) {
            Integer id = token.group("dot") == null && token.group("call") == null ? fieldIds.get(token.group()) : null;
            if (id != null) {
                if (schema.asStruct().field(id) == null) {
                    return Optional.empty();
                }
                String name = schema.asStruct().field(id).name();
                token.appendReplacement(text, Matcher.quoteReplacement(EncodingUtils.escapeIdentifier(name)));
            }
        }
        return Optional.of(token.appendTail(text).toString());
    }
}
