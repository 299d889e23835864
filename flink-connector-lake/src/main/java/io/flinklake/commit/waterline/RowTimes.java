package io.flinklake.commit.waterline;

import io.flinklake.scan.WaterlineLevels;
import io.flinklake.schema.Waterline;
import io.flinklake.write.FileLayout;
import io.flinklake.write.InputField;
import io.flinklake.write.plan.WritePlan;
import java.util.function.Predicate;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.jspecify.annotations.Nullable;

/** Checks the times of rows against the waterline in a streaming writer, before the rows reach the committer. */
public final class RowTimes {
    private final WritePlan plan;
    private final InputField field;
    private final int precision;
    private final WaterlineErrors refusals;
    private final WaterlineLevels levels;
    private final TableOperations operations;

    private RowTimes(WritePlan plan, Waterline waterline, InputField field) {
        this.plan = plan;
        this.field = field;
        this.precision = LogicalTypeChecks.getPrecision(field.declared());
        this.refusals = new WaterlineErrors(plan, field.stored(), waterline);
        this.levels = new WaterlineLevels(plan.location(), waterline);
        this.operations = plan.location().operations();
    }

    /** Returns the checks for a plan, or null if it has no waterline on a timestamp column. */
    public static @Nullable RowTimes of(WritePlan plan) {
        return of(plan, plan.layout());
    }

    /** Like {@link #of(WritePlan)}, for rows of another layout. */
    public static @Nullable RowTimes of(WritePlan plan, FileLayout layout) {
        Waterline waterline = plan.waterline().planned();
        return waterline == null
                ? null
                : layout.fields().stream()
                        .filter(field -> field.stored().fieldId() == waterline.fieldId()
                                && field.declared().is(LogicalTypeFamily.TIMESTAMP))
                        .findFirst()
                        .map(field -> new RowTimes(plan, waterline, field))
                        .orElse(null);
    }

    /**
     * Refuses a new row whose time is NULL or too far ahead of the clock. No commit would accept it, so once it was
     * part of a checkpoint, every restore would fail.
     */
    public void check(RowData row) {
        if (field.isNull(row)) {
            throw refusals.nullTime();
        }
        if (!field.isOmitted()) {
            refusals.checkNotAhead(time(row));
        }
    }

    /**
     * Returns a test for rows that are late by the table's current waterline.
     * The committer may find more late rows, since the waterline can still rise.
     */
    public Predicate<RowData> lateNow() {
        TableMetadata state = operations.refresh();
        if (state == null || field.isOmitted() || plan.waterline().in(plan.table(), state.properties()) == null) {
            return any -> false;
        }
        long level = levels.current(new BaseTable(operations, plan.table()));
        return row -> !field.isNull(row) && time(row) < level;
    }

    /** The row's time, or {@code Long.MAX_VALUE} if there is no row or it has none. */
    public long timeOf(@Nullable RowData row) {
        return row == null || row.isNullAt(field.position()) ? Long.MAX_VALUE : time(row);
    }

    private long time(RowData row) {
        return row.getTimestamp(field.position(), precision).getMillisecond();
    }
}
