package io.flinklake.index;

import io.flinklake.metastore.TableLocation;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An index as a table property describes it. Columns are named by field id, so renaming them does no harm.
 *
 * @param id names the folder of the index's segments. An index that is dropped and created again gets a new id
 */
public record IndexDefinition(String name, UUID id, List<KeyColumn> key, List<Integer> included)
        implements Serializable {
    private static final Logger LOG = LoggerFactory.getLogger(IndexDefinition.class);
    private static final String PREFIX = "lake.index.";
    private static final Pattern STORED = Pattern.compile(
            "v1;id=(\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12});key=(-?\\d{1,9}(?:,-?\\d{1,9})*);include=(\\d{1,9}(?:,\\d{1,9})*)?");

    /** One column of the index key. NULL sorts as the least value. */
    public record KeyColumn(int fieldId, boolean descending) implements Serializable {}

    /**
     * Returns the table's indexes, sorted by name. A definition in a later release's format is skipped, which is safe
     * because no query result depends on an index.
     */
    public static List<IndexDefinition> allIn(Map<String, String> properties) {
        List<IndexDefinition> found = new ArrayList<>();
        new TreeMap<>(properties).forEach((property, text) -> {
            if (property.startsWith(PREFIX)) {
                Matcher parts = STORED.matcher(text);
                if (parts.matches()) {
                    found.add(new IndexDefinition(
                            property.substring(PREFIX.length()),
                            UUID.fromString(parts.group(1)),
                            numbers(parts.group(2))
                                    .map(field -> new KeyColumn(Math.abs(field), field < 0))
                                    .toList(),
                            numbers(parts.group(3)).toList()));
                } else {
                    LOG.warn("Cannot understand table property '{}' = '{}'; the index is not used", property, text);
                }
            }
        });
        return found;
    }

    public static String property(String name) {
        return PREFIX + name;
    }

    /** Returns the value of the table property. A descending column is written as its negated field id. */
    public String toProperty() {
        return "v1;id=%s;key=%s;include=%s"
                .formatted(
                        id,
                        key.stream()
                                .map(column -> (column.descending() ? "-" : "") + column.fieldId())
                                .collect(Collectors.joining(",")),
                        included.stream().map(String::valueOf).collect(Collectors.joining(",")));
    }

    public List<Integer> keyIds() {
        return key.stream().map(KeyColumn::fieldId).toList();
    }

    /** The field ids of the key columns, followed by those of the included columns. */
    public List<Integer> fieldIds() {
        return Stream.concat(keyIds().stream(), included.stream()).toList();
    }

    /** Whether the schema still has all of the index's columns. If it does not, new files are no longer indexed. */
    public boolean hasAllColumnsIn(Schema schema) {
        return fieldIds().stream().allMatch(field -> schema.asStruct().field(field) != null);
    }

    String folder(TableLocation table) {
        return table.path() + "/_lake/indexes/" + id;
    }

    private static Stream<Integer> numbers(@Nullable String list) {
        return list == null ? Stream.empty() : Stream.of(list.split(",", -1)).map(Integer::valueOf);
    }
}
