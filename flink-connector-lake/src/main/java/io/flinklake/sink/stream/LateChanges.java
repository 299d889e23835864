package io.flinklake.sink.stream;

import io.flinklake.commit.waterline.RowTimes;
import io.flinklake.write.TableWriter;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.plan.LateTable;
import io.flinklake.write.plan.WritePlan;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.Predicate;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.util.RowDataUtil;
import org.jspecify.annotations.Nullable;

/**
 * Drops or diverts the late changes in a writer, before the changes of each key are reduced to the last. The committer
 * finds late changes too, but by then a late one could have displaced one that is on time.
 */
final class LateChanges implements AutoCloseable {
    private final RowTimes times;
    private final @Nullable TableWriter diverted;
    private final TableWriter divertedKeys;
    private Predicate<RowData> isLate = any -> false;
    private long count;

    LateChanges(WritePlan plan, RowTimes times, @Nullable LateTable late) {
        this.times = times;
        this.diverted = late == null ? null : late.plan().newWriter();
        this.divertedKeys = plan.newKeyWriter();
        divertedKeys.endNamesWith(LateTable.DIVERTED_KEYS);
    }

    /** Takes the table's current waterline for the flush that begins. */
    void startFlush() {
        isLate = times.lateNow();
    }

    /** Whether to leave a change out. A delete stays, since only the time of the stored row tells whether it may go. */
    boolean takes(RowData change) {
        boolean isUpsert = RowDataUtil.isAccumulateMsg(change);
        if (!isLate.test(change) || (diverted == null && !isUpsert)) {
            return false;
        }
        count++;
        try {
            if (diverted != null) {
                diverted.write(LateTable.row(change, change.getRowKind()));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return isUpsert;
    }

    /** Writes the key of a delete that has been diverted, apart from the others so that the committer does not divert it again. */
    boolean takesKey(RowData delete) throws IOException {
        boolean isDiverted = diverted != null && isLate.test(delete);
        if (isDiverted) {
            divertedKeys.write(delete);
        }
        return isDiverted;
    }

    /** What a flush has found. */
    record Found(long count, List<WrittenFile> diverted, List<WrittenFile> deletedKeys) {
        static final Found NOTHING = new Found(0, List.of(), List.of());
    }

    Found endFlush() throws IOException {
        Found found = new Found(count, diverted == null ? List.of() : diverted.complete(), divertedKeys.complete());
        count = 0;
        return found;
    }

    @Override
    public void close() {
        try (divertedKeys) {
            if (diverted != null) {
                diverted.close();
            }
        }
    }
}
