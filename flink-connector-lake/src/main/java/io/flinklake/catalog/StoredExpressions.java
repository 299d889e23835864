package io.flinklake.catalog;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.table.utils.EncodingUtils;
import org.apache.iceberg.Schema;
import org.jspecify.annotations.Nullable;

/** Brings stored SQL expressions up to date with the columns that other engines have renamed or dropped. */
final class StoredExpressions {
    /** Flink has quoted every name. A string literal, a field of a row and a function are no columns. */
    private static final Pattern TOKEN =
            Pattern.compile("'[^']*+'|(?<dot>\\.\\s*)?(?<name>(?:`[^`]*+`)++)(?<call>\\s*\\()?");

    private final Schema schema;
    private final Map<String, Integer> fieldIds = new HashMap<>();

    /** @param names by field id, as they were when the expressions were stored */
    StoredExpressions(Schema schema, Map<String, String> names) {
        this.schema = schema;
        names.forEach((id, name) -> fieldIds.put(EncodingUtils.escapeIdentifier(name), Integer.valueOf(id)));
    }

    /** Empty if there is no expression, or if it needs a column that is gone. */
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
