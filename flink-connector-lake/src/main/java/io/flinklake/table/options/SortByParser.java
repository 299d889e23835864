package io.flinklake.table.options;

import io.flinklake.write.plan.SortColumn;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.NullOrder;
import org.apache.iceberg.SortDirection;

/** Parses the {@code sort-by} option. */
final class SortByParser {
    private static final Pattern ITEM = Pattern.compile(
            "\\G\\s*(?:`(?<quoted>(?:[^`]|``)+)`|(?<plain>[^\\s,`]+))"
                    + "(?:\\s+(?<direction>ASC|DESC))?"
                    + "(?:\\s+NULLS\\s+(?<nulls>FIRST|LAST))?"
                    + "\\s*(?<end>,|\\z)",
            Pattern.CASE_INSENSITIVE);

    private SortByParser() {}

    /** Returns the sort columns in order. A blank text means no sorting, and gives an empty list. */
    static List<SortColumn> parse(String text) {
        List<SortColumn> columns = new ArrayList<>();
        Matcher item = ITEM.matcher(text);
        boolean more = !text.isBlank();
        while (more) {
            if (!item.find()) {
                throw new ValidationException(
                        ("Invalid value '%s' for option '%s'. Use column [ASC | DESC] [NULLS FIRST | NULLS"
                                        + " LAST], separated by commas, with back-quotes around unusual names.")
                                .formatted(text, LakeOptions.SORT_BY.key()));
            }
            columns.add(column(item));
            more = !item.group("end").isEmpty();
        }
        return columns;
    }

    private static SortColumn column(Matcher item) {
        String quoted = item.group("quoted");
        String name = quoted == null ? item.group("plain") : quoted.replace("``", "`");
        SortDirection direction =
                "DESC".equalsIgnoreCase(item.group("direction")) ? SortDirection.DESC : SortDirection.ASC;
        String nulls = item.group("nulls");
        if (nulls == null) {
            return SortColumn.of(name, direction);
        }
        return new SortColumn(
                name, direction, "FIRST".equalsIgnoreCase(nulls) ? NullOrder.NULLS_FIRST : NullOrder.NULLS_LAST);
    }
}
