package io.flinklake.source.bounded;

import static java.util.Objects.requireNonNull;

import io.flinklake.read.LakeSplit;
import io.flinklake.source.LakeSplitSerializer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/**
 * The enumerator's state: the splits that have not been assigned yet. The list is meaningful only once {@code planned}
 * is true.
 *
 * @param filter the {@code FilterHash} under which files were pruned; null in state that release 0.1.0 wrote
 */
record PendingSplits(
        boolean planned, List<LakeSplit> splits, @Nullable UUID filter) {
    static final PendingSplits UNPLANNED = new PendingSplits(false, List.of(), null);

    static final class Serializer implements SimpleVersionedSerializer<PendingSplits> {
        /** Release 0.1.0 wrote version 2, which lacks the filter. */
        private static final int VERSION = 3;

        @Override
        public int getVersion() {
            return VERSION;
        }

        @Override
        public byte[] serialize(PendingSplits state) throws IOException {
            DataOutputSerializer out = new DataOutputSerializer(1024);
            out.writeBoolean(state.planned());
            out.writeInt(state.splits().size());
            for (LakeSplit split : state.splits()) {
                LakeSplitSerializer.write(split, out);
            }
            UUID filter = requireNonNull(state.filter());
            out.writeLong(filter.getMostSignificantBits());
            out.writeLong(filter.getLeastSignificantBits());
            return out.getCopyOfBuffer();
        }

        @Override
        public PendingSplits deserialize(int version, byte[] bytes) throws IOException {
            LakeSplitSerializer.checkVersion(version, 2, VERSION);
            DataInputView in = new DataInputDeserializer(bytes);
            boolean planned = in.readBoolean();
            List<LakeSplit> splits = new ArrayList<>();
            for (int left = in.readInt(); left > 0; left--) {
                splits.add(LakeSplitSerializer.read(in));
            }
            return new PendingSplits(
                    planned, splits, version == VERSION ? new UUID(in.readLong(), in.readLong()) : null);
        }
    }
}
