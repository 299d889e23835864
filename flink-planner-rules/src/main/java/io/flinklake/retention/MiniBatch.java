package io.flinklake.retention;

import java.io.Serializable;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ScheduledFuture;
import java.util.function.Consumer;
import org.apache.flink.streaming.runtime.tasks.ProcessingTimeService;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Holds back an operator's results for a mini-batch. A change that replaces the row which the key's previous change
 * emitted is merged into that change, so downstream operators do not see the row between.
 */
public final class MiniBatch {
    /**
     * The limits of a batch.
     *
     * @param type the type of the results
     */
    public record Spec(long size, Duration latency, RowType type) implements Serializable {}

    /** An insert has no old row, and a delete has no new one. */
    private record Change(
            @Nullable BinaryRowData old, @Nullable BinaryRowData now) {}

    private final Spec spec;
    private final boolean updateBefore;
    private final ProcessingTimeService clock;
    private final Consumer<RowData> output;
    private final RowDataSerializer serializer;
    private final Map<Object, Deque<Change>> changes = new LinkedHashMap<>();
    private long count;
    private @Nullable ScheduledFuture<?> timer;

    MiniBatch(Spec spec, boolean updateBefore, ProcessingTimeService clock, Consumer<RowData> output) {
        this.spec = spec;
        this.updateBefore = updateBefore;
        this.clock = clock;
        this.output = output;
        this.serializer = new RowDataSerializer(spec.type());
    }

    void add(Object key, @Nullable RowData old, @Nullable RowData now) {
        Deque<Change> own = changes.computeIfAbsent(key, first -> new ArrayDeque<>(1));
        Change change = new Change(copy(old), copy(now));
        if (change.old() != null
                && !own.isEmpty()
                && change.old().equals(own.getLast().now())) {
            change = new Change(own.removeLast().old(), change.now());
        }
        if (change.old() != null || change.now() != null) {
            own.add(change);
        }
        if (++count >= spec.size()) {
            flush();
        } else if (timer == null) {
            // A waterline can stand still while rows change, so watermarks alone would not end the batch.
            timer = clock.registerTimer(
                    clock.getCurrentProcessingTime() + spec.latency().toMillis(), time -> {
                        timer = null;
                        flush();
                    });
        }
    }

    void flush() {
        changes.values().forEach(own -> own.forEach(change -> emit(change.old(), change.now(), updateBefore, output)));
        changes.clear();
        count = 0;
    }

    /** Emits one change, and sets the kinds of its rows. */
    static void emit(@Nullable RowData old, @Nullable RowData now, boolean updateBefore, Consumer<RowData> output) {
        if (old != null && (now == null || updateBefore)) {
            old.setRowKind(now == null ? RowKind.DELETE : RowKind.UPDATE_BEFORE);
            output.accept(old);
        }
        if (now != null) {
            now.setRowKind(old == null ? RowKind.INSERT : RowKind.UPDATE_AFTER);
            output.accept(now);
        }
    }

    private @Nullable BinaryRowData copy(@Nullable RowData row) {
        if (row == null) {
            return null;
        }
        row.setRowKind(RowKind.INSERT);
        return serializer.toBinaryRow(row).copy();
    }
}
