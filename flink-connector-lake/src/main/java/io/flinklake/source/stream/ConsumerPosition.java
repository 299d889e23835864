package io.flinklake.source.stream;

import io.flinklake.maintenance.expire.ConsumerTag;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.table.api.TableException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Advances a consumer's tags, but never past the snapshots that a restore from the last completed checkpoint would
 * read.
 */
final class ConsumerPosition {
    private static final Logger LOG = LoggerFactory.getLogger(ConsumerPosition.class);

    private final SplitEnumeratorContext<?> context;
    private final @Nullable ConsumerTag tag;
    private final NavigableMap<Long, ConsumerTag.Needs> byCheckpoint = new TreeMap<>();
    private ConsumerTag.@Nullable Needs tagged;

    ConsumerPosition(SplitEnumeratorContext<?> context, StreamSpec spec) {
        this.context = context;
        this.tag = spec.following().consumerId() == null
                ? null
                : new ConsumerTag(spec.target().location(), spec.following().consumerId());
    }

    void checkpointTaken(long checkpointId, ConsumerTag.Needs needs) {
        if (tag != null) {
            byCheckpoint.put(checkpointId, needs);
        }
    }

    void checkpointCompleted(long checkpointId) {
        keep(byCheckpoint.get(checkpointId));
        byCheckpoint.headMap(checkpointId, true).clear();
    }

    void keep(ConsumerTag.@Nullable Needs needs) {
        ConsumerTag own = tag;
        if (own == null || needs == null || needs.equals(tagged)) {
            return;
        }
        tagged = needs;
        context.callAsync(() -> own.moveTo(needs), (moved, failure) -> {
            if (failure != null) {
                throw new TableException(
                        "Cannot move tag " + own.name() + " of " + own.location() + " for 'scan.consumer-id'", failure);
            }
            if (!moved) {
                LOG.warn("Cannot move tag {} of {} now; the next checkpoint tries again", own.name(), own.location());
                tagged = null;
            }
        });
    }
}
