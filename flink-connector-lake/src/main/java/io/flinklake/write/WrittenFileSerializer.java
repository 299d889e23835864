package io.flinklake.write;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.util.ByteBuffers;

/**
 * Serializes the descriptions of files that wait for their commit. The format is our own, so that it does not change
 * with Iceberg's classes.
 */
public final class WrittenFileSerializer {
    private WrittenFileSerializer() {}

    public static void checkVersion(int found, int known) throws IOException {
        if (found != known) {
            throw new IOException(
                    "Cannot read a pending commit of version " + found + ". Use the flink-lake release that wrote it.");
        }
    }

    public static void write(List<WrittenFile> files, DataOutputView out) throws IOException {
        out.writeInt(files.size());
        for (WrittenFile file : files) {
            out.writeUTF(file.location());
            out.writeLong(file.bytes());
            writeValues(file.partition(), out);
            writeMetrics(file.metrics(), out);
            out.writeInt(file.splitOffsets().size());
            for (long offset : file.splitOffsets()) {
                out.writeLong(offset);
            }
        }
    }

    public static List<WrittenFile> read(DataInputView in) throws IOException {
        List<WrittenFile> files = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            files.add(new WrittenFile(in.readUTF(), in.readLong(), readValues(in), readMetrics(in), readOffsets(in)));
        }
        return files;
    }

    static ByteBuffer pack(Metrics metrics) {
        DataOutputSerializer out = new DataOutputSerializer(512);
        try {
            writeMetrics(metrics, out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return ByteBuffer.wrap(out.getCopyOfBuffer());
    }

    static Metrics unpack(ByteBuffer metrics) {
        try {
            return readMetrics(new DataInputDeserializer(metrics.duplicate()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void writeMetrics(Metrics metrics, DataOutputView out) throws IOException {
        out.writeLong(metrics.recordCount());
        writeCounts(metrics.columnSizes(), out);
        writeCounts(metrics.valueCounts(), out);
        writeCounts(metrics.nullValueCounts(), out);
        writeCounts(metrics.nanValueCounts(), out);
        writeValues(metrics.lowerBounds(), out);
        writeValues(metrics.upperBounds(), out);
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
