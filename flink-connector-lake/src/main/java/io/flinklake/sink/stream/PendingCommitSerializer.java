package io.flinklake.sink.stream;

import io.flinklake.commit.stream.PendingCommit;
import io.flinklake.write.WrittenFileSerializer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.types.StringValue;

/**
 * Serializes a streaming sink's state. Any change to the format needs a new version, and all released versions must
 * stay readable.
 */
final class PendingCommitSerializer implements SimpleVersionedSerializer<PendingCommit> {
    /** Version 1 ends after the deleted keys. Versions 1 and 2 have no supplied fields. */
    private static final int VERSION = 3;

    @Override
    public int getVersion() {
        return VERSION;
    }

    @Override
    public byte[] serialize(PendingCommit commit) throws IOException {
        DataOutputSerializer out = new DataOutputSerializer(1024);
        PendingCommit.Destination destination = commit.destination();
        StringValue.writeString(destination.tableUuid(), out);
        out.writeInt(destination.specId());
        out.writeInt(destination.sortOrderId());
        writeIds(destination.keyIds(), out);
        writeIds(destination.requiredIds(), out);
        writeIds(destination.suppliedIds(), out);
        out.writeBoolean(destination.hasUpdateBefore());
        out.writeUTF(commit.run());
        out.writeLong(commit.number());
        out.writeLong(commit.ledgerCount());
        WrittenFileSerializer.write(commit.files(), out);
        WrittenFileSerializer.write(commit.deletedKeys(), out);
        WrittenFileSerializer.write(commit.diverted(), out);
        out.writeBoolean(commit.overwrites());
        return out.getCopyOfBuffer();
    }

    @Override
    public PendingCommit deserialize(int version, byte[] bytes) throws IOException {
        WrittenFileSerializer.checkVersion(version, version == 1 || version == 2 ? version : VERSION);
        DataInputView in = new DataInputDeserializer(bytes);
        PendingCommit.Destination destination = new PendingCommit.Destination(
                StringValue.readString(in),
                in.readInt(),
                in.readInt(),
                readIds(in),
                readIds(in),
                version < 3 ? List.of() : readIds(in),
                version >= 3 && in.readBoolean());
        return new PendingCommit(
                in.readUTF(),
                in.readLong(),
                in.readLong(),
                destination,
                WrittenFileSerializer.read(in),
                WrittenFileSerializer.read(in),
                version == 1 ? List.of() : WrittenFileSerializer.read(in),
                version > 1 && in.readBoolean());
    }

    private static void writeIds(List<Integer> ids, DataOutputView out) throws IOException {
        out.writeInt(ids.size());
        for (int id : ids) {
            out.writeInt(id);
        }
    }

    private static List<Integer> readIds(DataInputView in) throws IOException {
        List<Integer> ids = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            ids.add(in.readInt());
        }
        return ids;
    }
}
