package io.flinklake.commit.waterline;

import io.flinklake.scan.WaterlineLevels;
import io.flinklake.schema.Waterline;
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

/** What a streaming writer can tell from the times of its rows, ahead of the committer. */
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

    /** Null if the plan knows of no waterline. */
    public static @Nullable RowTimes of(WritePlan plan) {
        Waterline waterline = plan.waterline().planned();
        return waterline == null
                ? null
                : plan.layout().fields().stream()
                        .filter(field -> field.stored().fieldId() == waterline.fieldId()
                                && field.declared().is(LogicalTypeFamily.TIMESTAMP))
                        .findFirst()
                        .map(field -> new RowTimes(plan, waterline, field))
                        .orElse(null);
    }

    /** Refuses a new row that no commit would take. Once in a checkpoint, it would fail every restore. */
    public void check(RowData row) {
        if (field.isNull(row)) {
            throw refusals.nullTime();
        }
        if (!field.isOmitted()) {
            refusals.checkNotAhead(time(row));
        }
    }

    /** Passes the checked rows that are late as the table stands. The committer may find more. */
    public Predicate<RowData> lateNow() {
        TableMetadata state = operations.refresh();
        if (state == null || field.isOmitted() || plan.waterline().in(plan.table(), state.properties()) == null) {
            return any -> false;
        }
        long level = levels.current(new BaseTable(operations, plan.table()));
        return row -> time(row) < level;
    }

    private long time(RowData row) {
        return row.getTimestamp(field.position(), precision).getMillisecond();
    }
}
