package io.flinklake.write.plan;

import io.flinklake.schema.SchemaBinder;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.utils.EncodingUtils;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Term;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.types.Types.NestedField;

/**
 * One item of the option {@code partitioning}.
 *
 * @param size the count of buckets, or the width to truncate to; 0 for a unit of time
 */
public record PartitionTerm(String function, int size, String column) {
    private static final Pattern ITEM = Pattern.compile(
            "\\G\\s*(?:(?<unit>year|month|day|hour)s?\\s*\\(|(?<sized>bucket|truncate)\\s*\\(\\s*(?<size>[1-9]\\d{0,8})\\s*,)"
                    + "\\s*(?:`(?<quoted>(?:[^`]|``)+)`|(?<plain>[^\\s,`()]+))\\s*\\)\\s*(?<end>,|\\z)",
            Pattern.CASE_INSENSITIVE);
    private static final Pattern STORED = Pattern.compile("(year|month|day|hour|bucket|truncate)(?:\\[(\\d+)])?");

    /** Parses the option's value. A blank value gives no terms. */
    public static List<PartitionTerm> parse(String text) {
        List<PartitionTerm> terms = new ArrayList<>();
        Matcher item = ITEM.matcher(text);
        for (boolean more = !text.isBlank(); more; more = !item.group("end").isEmpty()) {
            if (!item.find()) {
                throw new ValidationException(
                        "Invalid value '%s' for option 'partitioning'. Use year(c), month(c), day(c), hour(c), bucket(N, c) or truncate(N, c), separated by commas. Plain columns go into PARTITIONED BY."
                                .formatted(text));
            }
            String unit = item.group("unit");
            String quoted = item.group("quoted");
            terms.add(new PartitionTerm(
                    (unit == null ? item.group("sized") : unit).toLowerCase(Locale.ROOT),
                    unit == null ? Integer.parseInt(item.group("size")) : 0,
                    quoted == null ? item.group("plain") : quoted.replace("``", "`")));
        }
        return terms;
    }

    /** Returns a term for each field of the spec that has a time, bucket or truncate transform. */
    public static List<PartitionTerm> in(PartitionSpec spec, Schema schema) {
        List<PartitionTerm> terms = new ArrayList<>();
        for (PartitionField field : spec.fields()) {
            Matcher transform = STORED.matcher(field.transform().toString());
            if (transform.matches()) {
                terms.add(new PartitionTerm(
                        transform.group(1),
                        transform.group(2) == null ? 0 : Integer.parseInt(transform.group(2)),
                        schema.findColumnName(field.sourceId())));
            }
        }
        return terms;
    }

    /**
     * Returns this term with the column's name as the schema spells it. Refuses a column that is missing, or whose type
     * the transform does not accept.
     */
    public PartitionTerm boundTo(Schema schema) {
        NestedField field = SchemaBinder.find(schema.asStruct(), column).orElseGet(() -> schema.findField(column));
        if (field == null || !Transforms.fromString(transform()).canTransform(field.type())) {
            throw new ValidationException(
                    "Invalid option 'partitioning': the table has no column '%s' of a type that %s takes. Name one that it has."
                            .formatted(column, function));
        }
        return new PartitionTerm(function, size, schema.findColumnName(field.fieldId()));
    }

    public Term toIceberg() {
        return Expressions.transform(column, Transforms.fromString(transform()));
    }

    void addTo(PartitionSpec.Builder spec) {
        switch (function) {
            case "year" -> spec.year(column);
            case "month" -> spec.month(column);
            case "day" -> spec.day(column);
            case "hour" -> spec.hour(column);
            case "bucket" -> spec.bucket(column, size);
            default -> spec.truncate(column, size);
        }
    }

    @Override
    public String toString() {
        return function + "(" + (size == 0 ? "" : size + ", ")
                + (column.matches("\\w+") ? column : EncodingUtils.escapeIdentifier(column)) + ")";
    }

    private String transform() {
        return size == 0 ? function : function + "[" + size + "]";
    }
}
