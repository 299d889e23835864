package io.flinklake.schema;

import static java.util.Objects.requireNonNullElse;

import java.io.Serializable;
import java.time.Duration;
import java.util.Map;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.util.TimeUtils;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * What a DDL declares about a waterline. Each component is null if the DDL does not set it.
 *
 * @param column the physical column that has {@code SOURCE_WATERMARK()}
 * @param lateness may be set only together with the column
 */
public record DeclaredWaterline(
        @Nullable String column,
        @Nullable Duration lateness,
        @Nullable Duration maxAhead) implements Serializable {
    public static final DeclaredWaterline NOTHING = new DeclaredWaterline(null, null, null);

    /** The stored waterline, or else the declared one, or else null. Refuses a DDL that contradicts the table. */
    public @Nullable Waterline bind(String table, Schema schema, Map<String, String> properties) {
        Waterline stored = Waterline.storedIn(properties);
        NestedField field = column == null
                ? null
                : SchemaBinder.find(schema.asStruct(), column).orElse(null);
        if (stored != null) {
            checkAgainst(stored, table, schema, field);
            return stored;
        }
        if (lateness == null) {
            return null;
        }
        if (field == null || !isTimestamp(field.type())) {
            throw new ValidationException(
                    "Invalid option 'waterline.lateness': table %s stores no timestamp column '%s'. Put the WATERMARK on one."
                            .formatted(table, column));
        }
        return new Waterline(field.fieldId(), lateness, requireNonNullElse(maxAhead, Waterline.DEFAULT_MAX_AHEAD));
    }

    private void checkAgainst(Waterline stored, String table, Schema schema, @Nullable NestedField field) {
        if (column != null && (field == null || field.fieldId() != stored.fieldId())) {
            String name = schema.findColumnName(stored.fieldId());
            throw new ValidationException(
                    name == null
                            ? "Invalid WATERMARK on column '%s': the waterline of table %s is on a column that was dropped. Remove the table properties that start with '%s'."
                                    .formatted(column, table, Waterline.PREFIX)
                            : "Invalid WATERMARK on column '%s': the waterline of table %s is on column '%s'. Declare SOURCE_WATERMARK() for that."
                                    .formatted(column, table, name));
        }
        if (lateness != null && lateness.toMillis() != stored.lateness().toMillis()) {
            throw new ValidationException(
                    "Invalid value '%s' for option 'waterline.lateness': table %s is stored with a lateness of '%s'. Use that, or leave the option out."
                            .formatted(
                                    TimeUtils.formatWithHighestUnit(lateness),
                                    table,
                                    TimeUtils.formatWithHighestUnit(stored.lateness())));
        }
    }

    private static boolean isTimestamp(Type type) {
        return type.typeId() == Type.TypeID.TIMESTAMP || type.typeId() == Type.TypeID.TIMESTAMP_NANO;
    }
}
