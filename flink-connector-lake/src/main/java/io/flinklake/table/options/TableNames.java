package io.flinklake.table.options;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.ObjectPath;

/** Parses a table in an argument or an option, which is a name or a path. */
public final class TableNames {
    private static final Pattern PART = Pattern.compile("\\G\\s*(?:`((?:[^`]|``)++)`|([^.`]*[^.`\\s]))\\s*(\\.|\\z)");

    private TableNames() {}

    /** Whether the text is a path: it has a URI scheme, or a slash outside back-quotes. */
    public static boolean isPath(String text) {
        return text.matches("(?s)[a-zA-Z][a-zA-Z0-9+.-]*:.*")
                || text.replaceAll("`[^`]*`", "").contains("/");
    }

    public static ObjectPath parse(String text, String catalog, String defaultDatabase) {
        List<String> parts = new ArrayList<>();
        Matcher part = PART.matcher(text);
        do {
            if (!part.find() || parts.size() == 3) {
                throw new ValidationException(
                        "Invalid table name '%s'. Use table, database.table or a path, with back-quotes around unusual names."
                                .formatted(text));
            }
            parts.add(part.group(1) == null ? part.group(2) : part.group(1).replace("``", "`"));
        } while (!part.group(3).isEmpty());
        int count = parts.size();
        if (count == 3 && !parts.get(0).equals(catalog)) {
            throw new ValidationException(
                    "Invalid table name '%s': it is not in catalog '%s'. Call the procedure of its own catalog."
                            .formatted(text, catalog));
        }
        return new ObjectPath(count == 1 ? defaultDatabase : parts.get(count - 2), parts.get(count - 1));
    }
}
