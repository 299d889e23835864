package io.flinklake.source.changes;

import io.flinklake.scan.SnapshotKinds;
import io.flinklake.scan.changelog.SnapshotRange;
import io.flinklake.write.WrittenFileSerializer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.iceberg.Snapshot;
import org.jspecify.annotations.Nullable;

/**
 * The changes of one snapshot range, which is a single commit or all rows of a snapshot.
 *
 * @param emitted how many of them have been emitted. They always come in the same order
 * @param query identifies the columns and the filter with which they were counted
 */
record ChangesSplit(SnapshotRange range, long emitted, String query) implements SourceSplit {
    static ChangesSplit of(SnapshotRange range) {
        return new ChangesSplit(range, 0, "");
    }

    /** The split of one commit. Only a commit that may remove rows needs to be compared with its parent. */
    static ChangesSplit of(Snapshot commit) {
        if (commit.parentId() == null) {
            return of(SnapshotRange.allOf(commit.snapshotId()));
        }
        boolean onlyAdds = SnapshotKinds.isAppend(commit) || SnapshotKinds.isOwnCompaction(commit);
        return of(new SnapshotRange(
                onlyAdds ? SnapshotRange.Kind.APPENDS : SnapshotRange.Kind.DIFFERENCE,
                commit.parentId(),
                commit.snapshotId()));
    }

    @Override
    public String splitId() {
        return String.valueOf(range.to());
    }

    /** The stored form of a list of splits. It serves the enumerator's state, and that of a reader as lists of one. */
    static final class Serializer implements SimpleVersionedSerializer<List<ChangesSplit>> {
        private static final int VERSION = 1;

        @Override
        public int getVersion() {
            return VERSION;
        }

        @Override
        public byte[] serialize(List<ChangesSplit> splits) throws IOException {
            DataOutputSerializer out = new DataOutputSerializer(128);
            for (ChangesSplit split : splits) {
                out.writeUTF(split.range.kind().name());
                out.writeUTF(Objects.toString(split.range.from(), ""));
                out.writeUTF(Objects.toString(split.range.to(), ""));
                out.writeLong(split.emitted);
                out.writeUTF(split.query);
            }
            return out.getCopyOfBuffer();
        }

        @Override
        public List<ChangesSplit> deserialize(int version, byte[] bytes) throws IOException {
            WrittenFileSerializer.checkVersion(version, VERSION);
            List<ChangesSplit> splits = new ArrayList<>();
            for (DataInputDeserializer in = new DataInputDeserializer(bytes); in.available() > 0; ) {
                splits.add(new ChangesSplit(
                        new SnapshotRange(SnapshotRange.Kind.valueOf(in.readUTF()), id(in.readUTF()), id(in.readUTF())),
                        in.readLong(),
                        in.readUTF()));
            }
            return splits;
        }

        private static @Nullable Long id(String text) {
            return text.isEmpty() ? null : Long.valueOf(text);
        }
    }
}
