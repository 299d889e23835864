package io.flinklake.source;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputSerializer;

/** The enumerator's state: the splits not handed out yet, which mean nothing until the scan is planned. */
public record PendingSplits(boolean planned, List<LakeSplit> splits) {
    static final PendingSplits UNPLANNED = new PendingSplits(false, List.of());

    static final class Serializer implements SimpleVersionedSerializer<PendingSplits> {
        @Override
        public int getVersion() {
            return LakeSplitSerializer.VERSION;
        }

        @Override
        public byte[] serialize(PendingSplits state) throws IOException {
            DataOutputSerializer out = new DataOutputSerializer(1024);
            out.writeBoolean(state.planned());
            out.writeInt(state.splits().size());
            for (LakeSplit split : state.splits()) {
                LakeSplitSerializer.write(split, out);
            }
            return out.getCopyOfBuffer();
        }

        @Override
        public PendingSplits deserialize(int version, byte[] bytes) throws IOException {
            LakeSplitSerializer.checkVersion(version);
            DataInputView in = new DataInputDeserializer(bytes);
            boolean planned = in.readBoolean();
            List<LakeSplit> splits = new ArrayList<>();
            for (int left = in.readInt(); left > 0; left--) {
                splits.add(LakeSplitSerializer.read(version, in));
            }
            return new PendingSplits(planned, splits);
        }
    }
}
