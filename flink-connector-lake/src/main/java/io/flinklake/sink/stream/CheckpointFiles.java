package io.flinklake.sink.stream;

import io.flinklake.commit.merge.ChangeSet;
import io.flinklake.commit.stream.WriterFiles;
import io.flinklake.commit.stream.WriterSearch;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.WrittenFileSerializer;
import java.io.IOException;
import java.util.List;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputSerializer;

/** What one writer of a streaming sink wrote between two checkpoints, and how many rows it dropped as late. */
record CheckpointFiles(int writer, WriterFiles written, List<WrittenFile> diverted, long lateRows) {
    boolean hasFiles() {
        return !written.files().isEmpty() || !written.deletedKeys().isEmpty() || !diverted.isEmpty();
    }

    /**
     * Serializes without a version. These bytes never end up in a checkpoint, because their channel is always aligned.
     */
    byte[] toBytes() throws IOException {
        DataOutputSerializer out = new DataOutputSerializer(1024);
        out.writeInt(writer);
        out.writeLong(lateRows);
        WrittenFileSerializer.write(diverted, out);
        written.changes().write(out);
        WrittenFileSerializer.write(written.deletedKeys(), out);
        WriterSearch search = written.search();
        out.writeBoolean(search != null);
        if (search != null) {
            search.write(out);
        }
        return out.getCopyOfBuffer();
    }

    static CheckpointFiles fromBytes(byte[] bytes) throws IOException {
        DataInputView in = new DataInputDeserializer(bytes);
        int writer = in.readInt();
        long lateRows = in.readLong();
        List<WrittenFile> diverted = WrittenFileSerializer.read(in);
        ChangeSet files = ChangeSet.read(in);
        WriterFiles written = new WriterFiles(
                files.files(),
                WrittenFileSerializer.read(in),
                in.readBoolean() ? WriterSearch.read(in) : null,
                files.merged());
        return new CheckpointFiles(writer, written, diverted, lateRows);
    }
}
