package io.flinklake.sink.batch;

import io.flinklake.write.WrittenFile;
import io.flinklake.write.WrittenFileSerializer;
import io.flinklake.write.rowlevel.RowChanges;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;

/** The form in which a batch writer's result travels to the committer. */
final class WriteResultSerializer implements SimpleVersionedSerializer<WriteResult> {
    private static final int VERSION = 1;

    @Override
    public int getVersion() {
        return VERSION;
    }

    @Override
    public byte[] serialize(WriteResult result) throws IOException {
        DataOutputSerializer out = new DataOutputSerializer(1024);
        WrittenFileSerializer.write(result.files(), out);
        out.write(result.changes().toBytes());
        return out.getCopyOfBuffer();
    }

    @Override
    public WriteResult deserialize(int version, byte[] bytes) throws IOException {
        WrittenFileSerializer.checkVersion(version, VERSION);
        DataInputDeserializer in = new DataInputDeserializer(bytes);
        List<WrittenFile> files = WrittenFileSerializer.read(in);
        return new WriteResult(files, RowChanges.fromBytes(Arrays.copyOfRange(bytes, in.getPosition(), bytes.length)));
    }
}
