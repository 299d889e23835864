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
 * @param id names the folder of its segments. An index that is created again has another
 */
public record IndexDefinition(String name, UUID id, List<KeyColumn> key, List<Integer> included)
        implements Serializable {
    private static final Logger LOG = LoggerFactory.getLogger(IndexDefinition.class);
    private static final String PREFIX = "lake.index.";
    private static final Pattern STORED = Pattern.compile(
            "v1;id=(\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12});key=(-?\\d{1,9}(?:,-?\\d{1,9})*);include=(\\d{1,9}(?:,\\d{1,9})*)?");

    /** NULL is the least value. */
    public record KeyColumn(int fieldId, boolean descending) implements Serializable {}

    /** By name. One that a later release has defined is passed over, as no result depends on it. */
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

    /** A descending column is written as its id negated. */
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

    /** The key's, then the included ones. */
    public List<Integer> fieldIds() {
        return Stream.concat(keyIds().stream(), included.stream()).toList();
    }

    /** Whether the table still has all its columns. If not, it takes no new files. */
    public boolean fits(Schema schema) {
        return fieldIds().stream().allMatch(field -> schema.asStruct().field(field) != null);
    }

    String folder(TableLocation table) {
        return table.path() + "/_lake/indexes/" + id;
    }

    private static Stream<Integer> numbers(@Nullable String list) {
        return list == null ? Stream.empty() : Stream.of(list.split(",", -1)).map(Integer::valueOf);
    }
}
