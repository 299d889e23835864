package io.flinklake.commit;

import io.flinklake.write.rowlevel.FilePositions;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.Inflater;
import java.util.zip.InflaterInputStream;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SeekableInputStream;
import org.roaringbitmap.RoaringBitmap;

/**
 * Where the rewrite of one group of files put each row. The file holds the origin of every new row, in the order of the
 * new files: the number of its input, and its distance from that input's previous row. Both are variable-length
 * numbers, and the whole is deflated, so a row takes a few bits.
 *
 * <p>The sidecar of a compaction has one section for each group: the length of a header, the header with the fields of this
 * record, and then that file's bytes. Its name ends in {@value #EXTENSION}, and another format needs another ending.
 *
 * @param rowCounts the number of rows in each output
 * @param length the bytes of the origins
 */
public record RowMoves(List<String> inputs, List<String> outputs, List<Long> rowCounts, long length) {
    public static final String EXTENSION = ".moves";

    private static final int BUFFER_BYTES = 64 << 10;

    /** Writes the origins of a group's new rows. */
    public static final class Writer implements Closeable {
        private final Deflater deflater = new Deflater(Deflater.BEST_SPEED);
        private final OutputStream out;
        private final BinaryEncoder numbers;
        private final int[] previous;

        public Writer(OutputStream file, int inputs) {
            this.out = new DeflaterOutputStream(file, deflater, BUFFER_BYTES);
            this.numbers = EncoderFactory.get().binaryEncoder(out, null);
            this.previous = new int[inputs];
        }

        public void add(int input, int position) throws IOException {
            numbers.writeInt(input);
            numbers.writeInt(position - previous[input]);
            previous[input] = position;
        }

        @Override
        public void close() throws IOException {
            try (out) {
                numbers.flush();
            } finally {
                deflater.end();
            }
        }
    }

    /** Replaces the positions that lie in this group's inputs by those of the same rows in its outputs. */
    public void apply(InputStream origins, FilePositions rows) throws IOException {
        List<RoaringBitmap> moved = inputs.stream().map(rows::take).toList();
        Inflater inflater = new Inflater();
        try {
            BinaryDecoder numbers =
                    DecoderFactory.get().binaryDecoder(new InflaterInputStream(origins, inflater, BUFFER_BYTES), null);
            int[] previous = new int[inputs.size()];
            for (int output = 0; output < outputs.size(); output++) {
                RoaringBitmap found = rows.of(outputs.get(output));
                for (int position = 0, end = Math.toIntExact(rowCounts.get(output)); position < end; position++) {
                    int input = numbers.readInt();
                    previous[input] += numbers.readInt();
                    if (moved.get(input).contains(previous[input])) {
                        found.add(position);
                    }
                }
            }
            // Reaching the end makes the inflater verify its checksum.
            if (!numbers.isEnd()) {
                throw new IOException("it lists more rows than the new files have");
            }
        } finally {
            inflater.end();
        }
    }

    /** Appends this group's section to a sidecar. */
    public void appendTo(DataOutputStream sidecar, InputStream origins) throws IOException {
        DataOutputSerializer header = new DataOutputSerializer(1024);
        header.writeInt(inputs.size());
        for (String input : inputs) {
            header.writeUTF(input);
        }
        header.writeInt(outputs.size());
        for (int i = 0; i < outputs.size(); i++) {
            header.writeUTF(outputs.get(i));
            header.writeLong(rowCounts.get(i));
        }
        header.writeLong(length);
        sidecar.writeInt(header.length());
        sidecar.write(header.getCopyOfBuffer());
        origins.transferTo(sidecar);
    }

    /**
     * Follows rows through a compaction.
     *
     * @param replaced the files that the compaction removed. The sidecar may also describe groups that it left out
     */
    public static void follow(InputFile sidecar, Set<String> replaced, FilePositions rows) throws IOException {
        long end = sidecar.getLength();
        try (SeekableInputStream file = sidecar.newStream()) {
            for (long offset = 0; offset < end; ) {
                file.seek(offset);
                DataInputStream in = new DataInputStream(new BufferedInputStream(file));
                byte[] header = in.readNBytes(in.readInt());
                RowMoves group = readHeader(new DataInputDeserializer(header));
                offset += Integer.BYTES + header.length + group.length();
                if (replaced.containsAll(group.inputs())
                        && group.inputs().stream().anyMatch(rows::hasAnyIn)) {
                    group.apply(in, rows);
                }
            }
        }
    }

    private static RowMoves readHeader(DataInputView in) throws IOException {
        List<String> inputs = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            inputs.add(in.readUTF());
        }
        List<String> outputs = new ArrayList<>();
        List<Long> rowCounts = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            outputs.add(in.readUTF());
            rowCounts.add(in.readLong());
        }
        return new RowMoves(inputs, outputs, rowCounts, in.readLong());
    }
}
