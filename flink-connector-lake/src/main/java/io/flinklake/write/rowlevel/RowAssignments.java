package io.flinklake.write.rowlevel;

import io.flinklake.write.InputField;
import io.flinklake.write.StoredForm;
import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Builds the new version of a row from a statement's values and, for what those leave out, the stored row. */
public final class RowAssignments implements Serializable {
    private static final long serialVersionUID = 1L;

    private final RowType columns;
    private final ChangeRequest request;
    private final List<List<InputField>> sources;
    private transient RowData.FieldGetter @Nullable [][] newValues;
    private transient RowData.FieldGetter @Nullable [] oldValues;

    /**
     * Creates the assignments of one statement.
     *
     * @param sources for each action, the source of each stored column's value
     */
    public RowAssignments(RowType columns, ChangeRequest request, List<List<InputField>> sources) {
        this.columns = columns;
        this.request = request;
        this.sources = sources;
    }

    /** Fills the first fields of {@code out}. Without an old row, a column that gets no value takes its default. */
    public void apply(int action, RowData values, @Nullable RowData old, GenericRowData out) {
        if (newValues == null || oldValues == null) {
            newValues = sources.stream()
                    .map(fields -> fields.stream().map(StoredForm::of).toArray(RowData.FieldGetter[]::new))
                    .toArray(RowData.FieldGetter[][]::new);
            oldValues = IntStream.range(0, columns.getFieldCount())
                    .mapToObj(i -> RowData.createFieldGetter(columns.getTypeAt(i), i))
                    .toArray(RowData.FieldGetter[]::new);
        }
        List<InputField> fields = sources.get(action);
        for (int i = 0; i < fields.size(); i++) {
            InputField field = fields.get(i);
            if (field.isOmitted() && old != null) {
                out.setField(i, oldValues[i].getFieldOrNull(old));
                continue;
            }
            Object value = newValues[action][i].getFieldOrNull(values);
            if (value == null
                    && !field.isOmitted()
                    && !request.values().getTypeAt(field.position()).isNullable()) {
                throw field.badValue("NULL", "it is NOT NULL. Give it a value.");
            }
            out.setField(i, value);
        }
    }
}
