package io.flinklake.source.stream;

import io.flinklake.read.LakeSplit;
import io.flinklake.scan.changelog.FileChange;
import io.flinklake.scan.changelog.SnapshotRange;
import io.flinklake.scan.file.DeleteSource;
import java.util.List;
import org.apache.flink.api.connector.source.SourceSplit;

/**
 * A split of a streaming scan. A stream advances in steps, one for each snapshot range or time slice. The backfill, if
 * any, starts at step 0.
 */
sealed interface StreamSplit extends SourceSplit {
    /** A split that has rows to read. */
    sealed interface Work extends StreamSplit {
        long step();

        /** The approximate serialized size of the split, in bytes. */
        int weight();
    }

    /**
     * The net changes of a large snapshot range whose key hashes leave the remainder {@code index} when divided by
     * {@code count}. The reader plans the range itself, and emits the changes in the order of their hashes.
     *
     * @param nextHash the changes with a lower hash have been emitted
     */
    record Share(long step, SnapshotRange range, int index, int count, long nextHash) implements Work {
        @Override
        public String splitId() {
            return step + ":share:" + index;
        }

        @Override
        public int weight() {
            return 64;
        }

        boolean includes(long hash) {
            return hash >= nextHash && hash % count == index;
        }

        Share from(long hash) {
            return new Share(step, range, index, count, hash);
        }
    }

    /** Some row groups of a file that changed in one step; see {@link FileChange}. */
    record Part(long step, int schemaId, FileChange.Kind kind, LakeSplit rows, List<DeleteSource> earlierDeletes)
            implements Work {
        @Override
        public String splitId() {
            return step + ":" + rows.file().path() + ":"
                    + (rows.covering() == null
                            ? Long.toString(rows.range().start())
                            : rows.covering().id());
        }

        @Override
        public int weight() {
            return rows.weight() + DeleteSource.weight(earlierDeletes);
        }

        Part with(LakeSplit rest) {
            return new Part(step, schemaId, kind, rest, earlierDeletes);
        }
    }

    /**
     * The greatest watermark that a reader has seen in its rows. It is stored as a split, because splits are the only
     * state that a Flink source reader can have.
     */
    record SeenWatermark(long watermark) implements StreamSplit {
        @Override
        public String splitId() {
            return "watermark";
        }
    }
}
