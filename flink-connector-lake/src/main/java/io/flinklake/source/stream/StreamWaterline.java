package io.flinklake.source.stream;

import io.flinklake.predicate.ColumnRef;
import io.flinklake.schema.Waterline;
import java.io.Serializable;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/**
 * The waterline that a stream emits as its watermark.
 *
 * @param column the waterline's column as the DDL declares it. The scan need not read it
 */
public record StreamWaterline(Waterline waterline, ColumnRef column) implements Serializable {
    /**
     * Returns the watermark for a level. It is 1 ms below the level, because a change at exactly the level is legal,
     * but Flink treats a row at the watermark as late. The level is first truncated to the DDL's precision, like the
     * times that the query sees.
     */
    long watermarkAt(long level) {
        long unit = (long) Math.pow(10, Math.max(0, 3 - LogicalTypeChecks.getPrecision(column.type())));
        return level <= Waterline.NONE + unit ? Long.MIN_VALUE : level - Math.floorMod(level, unit) - 1;
    }
}
