package io.flinklake.source.stream;

import io.flinklake.predicate.ColumnRef;
import io.flinklake.schema.Waterline;
import java.io.Serializable;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/**
 * The waterline that a stream emits as its watermark.
 *
 * @param column as the DDL declares it. The scan need not read it
 */
public record StreamWaterline(Waterline waterline, ColumnRef column) implements Serializable {
    /**
     * A change at exactly the level is legal, and Flink takes a row at the watermark for late. The query sees times cut
     * to the DDL's precision, so the level is cut likewise.
     */
    long watermarkAt(long level) {
        long unit = (long) Math.pow(10, Math.max(0, 3 - LogicalTypeChecks.getPrecision(column.type())));
        return level <= Waterline.NONE + unit ? Long.MIN_VALUE : level - Math.floorMod(level, unit) - 1;
    }
}
