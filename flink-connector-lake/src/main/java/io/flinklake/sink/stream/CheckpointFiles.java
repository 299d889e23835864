package io.flinklake.sink.stream;

import io.flinklake.write.WrittenFile;
import io.flinklake.write.WrittenFileSerializer;
import java.io.IOException;
import java.util.List;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputSerializer;

/** What one writer of a streaming sink wrote between two checkpoints, and how many rows it dropped as late. */
record CheckpointFiles(int writer, List<WrittenFile> files, List<WrittenFile> deletedKeys, long lateRows) {
    boolean hasFiles() {
        return !files.isEmpty() || !deletedKeys.isEmpty();
    }

    /**
     * Serializes without a version. These bytes never end up in a checkpoint, because their channel is always aligned.
     */
    byte[] toBytes() throws IOException {
        DataOutputSerializer out = new DataOutputSerializer(1024);
        out.writeInt(writer);
        WrittenFileSerializer.write(files, out);
        WrittenFileSerializer.write(deletedKeys, out);
        out.writeLong(lateRows);
        return out.getCopyOfBuffer();
    }

    static CheckpointFiles fromBytes(byte[] bytes) throws IOException {
        DataInputView in = new DataInputDeserializer(bytes);
        return new CheckpointFiles(
                in.readInt(), WrittenFileSerializer.read(in), WrittenFileSerializer.read(in), in.readLong());
    }
}
