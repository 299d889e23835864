package io.flinklake.retention;

import java.util.Arrays;
import java.util.List;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.api.common.typeutils.base.array.LongPrimitiveArraySerializer;
import org.apache.flink.runtime.state.KeyGroupRange;

/**
 * Tracks the watermark up to which an operator's rows are frozen, and how many rows it holds. Both are checkpointed,
 * because Flink's watermark restarts from {@code Long.MIN_VALUE} after a restore. They are stored for each key group,
 * so that they survive rescaling.
 */
final class Frontier {
    private final ListState<long[]> state;
    private final KeyGroupRange range;
    private final long[] restored;
    private final long[] rows;
    private volatile long watermark = Long.MIN_VALUE;
    private long total;

    Frontier(OperatorStateStore store, KeyGroupRange range) throws Exception {
        this.range = range;
        this.restored = new long[range.getNumberOfKeyGroups()];
        this.rows = new long[restored.length];
        // Each element holds a subtask's first key group, and then a watermark and a row count for each of its groups.
        this.state = store.getUnionListState(
                new ListStateDescriptor<>("frontier-v1", LongPrimitiveArraySerializer.INSTANCE));
        Arrays.fill(restored, Long.MIN_VALUE);
        for (long[] part : state.get()) {
            for (int i = 1, keyGroup = (int) part[0]; i < part.length; i += 2, keyGroup++) {
                if (range.contains(keyGroup)) {
                    restored[keyGroup - range.getStartKeyGroup()] = part[i];
                    count(keyGroup, part[i + 1]);
                }
            }
        }
    }

    void advance(long to) {
        watermark = Math.max(watermark, to);
    }

    /** Returns the key group's watermark. Rows with this time or an earlier one are frozen. */
    long frozenUpTo(int keyGroup) {
        return Math.max(watermark, restored[keyGroup - range.getStartKeyGroup()]);
    }

    /** Returns the waterline for the metric, or {@code Long.MIN_VALUE} until one is known. */
    long waterline() {
        return LateRows.waterline(
                Math.max(watermark, Arrays.stream(restored).min().orElseThrow()));
    }

    void count(int keyGroup, long change) {
        rows[keyGroup - range.getStartKeyGroup()] += change;
        total += change;
    }

    long rows() {
        return total;
    }

    void snapshot() throws Exception {
        long[] part = new long[1 + 2 * rows.length];
        part[0] = range.getStartKeyGroup();
        for (int i = 0; i < rows.length; i++) {
            part[1 + 2 * i] = Math.max(watermark, restored[i]);
            part[2 + 2 * i] = rows[i];
        }
        state.update(List.of(part));
    }
}
