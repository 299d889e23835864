package io.flinklake.source.folder;

import io.flinklake.read.LakeSplit;
import io.flinklake.source.LakeSplitSerializer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.types.StringValue;

/**
 * The enumerator's state.
 *
 * @param known the length of each file that has been split and is still in the folder, by its path
 * @param splits those that no reader has yet
 * @param filter the {@link FilterHash} under which files were pruned
 */
record FolderState(Map<String, Long> known, List<LakeSplit> splits, int nextNumber, UUID filter) {
    static final class Serializer implements SimpleVersionedSerializer<FolderState> {
        /** A bounded scan of the same table has lower versions, so neither takes the other's state for its own. */
        private static final int VERSION = 51;

        @Override
        public int getVersion() {
            return VERSION;
        }

        @Override
        public byte[] serialize(FolderState state) throws IOException {
            DataOutputSerializer out = new DataOutputSerializer(1024);
            out.writeInt(state.known().size());
            for (Map.Entry<String, Long> file : state.known().entrySet()) {
                StringValue.writeString(file.getKey(), out);
                out.writeLong(file.getValue());
            }
            out.writeInt(state.splits().size());
            for (LakeSplit split : state.splits()) {
                LakeSplitSerializer.write(split, out);
            }
            out.writeInt(state.nextNumber());
            out.writeUTF(state.filter().toString());
            return out.getCopyOfBuffer();
        }

        @Override
        public FolderState deserialize(int version, byte[] bytes) throws IOException {
            if (version < VERSION) {
                throw new IOException(
                        "Cannot follow a folder from the state of a scan that did not. Remove 'scan.discovery-interval', or start the job without its state, as an INSERT OVERWRITE that rebuilds its target.");
            }
            LakeSplitSerializer.checkVersion(version, VERSION, VERSION);
            DataInputView in = new DataInputDeserializer(bytes);
            Map<String, Long> known = new HashMap<>();
            for (int left = in.readInt(); left > 0; left--) {
                known.put(StringValue.readString(in), in.readLong());
            }
            List<LakeSplit> splits = new ArrayList<>();
            for (int left = in.readInt(); left > 0; left--) {
                splits.add(LakeSplitSerializer.read(in));
            }
            return new FolderState(known, splits, in.readInt(), UUID.fromString(in.readUTF()));
        }
    }
}
