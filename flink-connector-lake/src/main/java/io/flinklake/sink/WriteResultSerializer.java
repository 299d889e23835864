package io.flinklake.sink;

import io.flinklake.store.write.RowChanges;
import io.flinklake.store.write.WrittenFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.util.ByteBuffers;

/** A format of our own, so that it does not change with Iceberg's classes. */
final class WriteResultSerializer implements SimpleVersionedSerializer<WriteResult> {
    private static final int VERSION = 1;

    @Override
    public int getVersion() {
        return VERSION;
    }

    @Override
    public byte[] serialize(WriteResult result) throws IOException {
        DataOutputSerializer out = new DataOutputSerializer(1024);
        out.writeInt(result.files().size());
        for (WrittenFile file : result.files()) {
            out.writeUTF(file.location());
            out.writeLong(file.bytes());
            writeValues(file.partition(), out);
            Metrics metrics = file.metrics();
            out.writeLong(metrics.recordCount());
            writeCounts(metrics.columnSizes(), out);
            writeCounts(metrics.valueCounts(), out);
            writeCounts(metrics.nullValueCounts(), out);
            writeCounts(metrics.nanValueCounts(), out);
            writeValues(metrics.lowerBounds(), out);
            writeValues(metrics.upperBounds(), out);
            out.writeInt(file.splitOffsets().size());
            for (long offset : file.splitOffsets()) {
                out.writeLong(offset);
            }
        }
        out.write(result.changes().toBytes());
        return out.getCopyOfBuffer();
    }

    @Override
    public WriteResult deserialize(int version, byte[] bytes) throws IOException {
        if (version != VERSION) {
            throw new IOException("Cannot read a pending commit of version " + version
                    + ". Use the flink-lake release that wrote it.");
        }
        DataInputDeserializer in = new DataInputDeserializer(bytes);
        List<WrittenFile> files = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            files.add(new WrittenFile(in.readUTF(), in.readLong(), readValues(in), readMetrics(in), readOffsets(in)));
        }
        return new WriteResult(files, RowChanges.fromBytes(Arrays.copyOfRange(bytes, in.getPosition(), bytes.length)));
    }

    private static Metrics readMetrics(DataInputView in) throws IOException {
        return new Metrics(
                in.readLong(),
                readCounts(in),
                readCounts(in),
                readCounts(in),
                readCounts(in),
                readValues(in),
                readValues(in));
    }

    private static List<Long> readOffsets(DataInputView in) throws IOException {
        List<Long> offsets = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            offsets.add(in.readLong());
        }
        return offsets;
    }

    private static void writeCounts(Map<Integer, Long> counts, DataOutputView out) throws IOException {
        out.writeInt(counts.size());
        for (Map.Entry<Integer, Long> count : counts.entrySet()) {
            out.writeInt(count.getKey());
            out.writeLong(count.getValue());
        }
    }

    private static Map<Integer, Long> readCounts(DataInputView in) throws IOException {
        Map<Integer, Long> counts = new HashMap<>();
        for (int left = in.readInt(); left > 0; left--) {
            counts.put(in.readInt(), in.readLong());
        }
        return counts;
    }

    private static void writeValues(Map<Integer, ByteBuffer> values, DataOutputView out) throws IOException {
        out.writeInt(values.size());
        for (Map.Entry<Integer, ByteBuffer> value : values.entrySet()) {
            out.writeInt(value.getKey());
            out.writeInt(value.getValue().remaining());
            out.write(ByteBuffers.toByteArray(value.getValue()));
        }
    }

    private static Map<Integer, ByteBuffer> readValues(DataInputView in) throws IOException {
        Map<Integer, ByteBuffer> values = new HashMap<>();
        for (int left = in.readInt(); left > 0; left--) {
            int id = in.readInt();
            byte[] value = new byte[in.readInt()];
            in.readFully(value);
            values.put(id, ByteBuffer.wrap(value));
        }
        return values;
    }
}
