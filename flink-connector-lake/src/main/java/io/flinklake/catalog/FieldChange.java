package io.flinklake.catalog;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.TableChange;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Renames or drops a field inside a column, for which Flink has no change of its own.
 *
 * @param path from the column to the field. An array's step is {@code element}, and a map's is {@code value}
 * @param newName null to drop the field
 */
public record FieldChange(List<String> path, @Nullable String newName) implements TableChange {
    /** The column's type after the change. */
    public LogicalType applyTo(LogicalType column) {
        return applyTo(column, 1);
    }

    private LogicalType applyTo(LogicalType type, int depth) {
        String step = path.get(depth);
        boolean isLast = depth == path.size() - 1;
        if (!isLast && type instanceof ArrayType array && step.equals("element")) {
            return new ArrayType(type.isNullable(), applyTo(array.getElementType(), depth + 1));
        } else if (!isLast && type instanceof MapType map && step.equals("value")) {
            return new MapType(type.isNullable(), map.getKeyType(), applyTo(map.getValueType(), depth + 1));
        }
        if (!(type instanceof RowType row) || row.getFieldIndex(step) < 0) {
            throw refusal("%s has no field '%s'. Check the name".formatted(type.asSummaryString(), step));
        }
        List<RowType.RowField> fields = new ArrayList<>(row.getFields());
        int index = row.getFieldIndex(step);
        RowType.RowField old = fields.get(index);
        String comment = old.getDescription().orElse(null);
        if (!isLast) {
            fields.set(index, new RowType.RowField(step, applyTo(old.getType(), depth + 1), comment));
        } else if (newName == null ? fields.size() == 1 : row.getFieldIndex(newName) >= 0) {
            throw refusal(
                    newName == null
                            ? "it is the last field of its row. Drop the row"
                            : "its row has a field '" + newName + "' already. Choose another name");
        } else if (newName == null) {
            fields.remove(index);
        } else {
            fields.set(index, new RowType.RowField(newName, old.getType(), comment));
        }
        return new RowType(type.isNullable(), fields);
    }

    private ValidationException refusal(String reason) {
        return new ValidationException("Cannot alter field '%s': %s.".formatted(String.join(".", path), reason));
    }
}
