package io.flinklake.index;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.flinklake.metastore.OwnFiles;
import io.flinklake.metastore.TableLocation;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.iceberg.io.FileIO;

/**
 * One file of an index. It has an entry for every row of some data files, including deleted rows, sorted by key, file
 * and position. A segment becomes visible when its listing is written: a small file beside it that names those data
 * files and ends in a checksum.
 *
 * @param covered the data files. An entry refers to its file by its ordinal in this list
 */
public record Segment(SegmentFile file, List<Covered> covered, Instant written) {
    static final String DATA_SUFFIX = ".parquet";
    static final String LISTING_SUFFIX = ".covers";

    private static final int VERSION = 1;
    private static final long CACHED_FILES = 200_000;
    private static final int MAX_LISTING_BYTES = 64 << 20;

    /** The cache needs no invalidation, because a listing never changes and no name is used twice. */
    private static final Cache<String, Segment> LISTINGS = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(CACHED_FILES)
            .weigher((String path, Segment segment) ->
                    segment.covered.size() + segment.file.tailChecks().size() / 16 + 1)
            .build();

    /** A data file that the segment covers, with its row count. */
    public record Covered(String path, long rows) {}

    public long rows() {
        return covered.stream().mapToLong(Covered::rows).sum();
    }

    /**
     * Deletes the segment. The listing is deleted first, so that no scan is planned on a segment whose entries are
     * about to disappear.
     */
    public void delete(TableLocation table) {
        OwnFiles.deleteInside(table.io(), table.path(), listingOf(file.path()));
        OwnFiles.deleteInside(table.io(), table.path(), file.path());
    }

    void publish(FileIO io) throws IOException {
        DataOutputSerializer out = new DataOutputSerializer(1024);
        out.writeInt(VERSION);
        out.writeLong(written.toEpochMilli());
        file.write(out);
        out.writeInt(covered.size());
        for (Covered each : covered) {
            out.writeUTF(each.path());
            out.writeLong(each.rows());
        }
        out.writeInt(SegmentFile.checksum(out.getSharedBuffer(), 0, out.length()));
        try (OutputStream stream = io.newOutputFile(listingOf(file.path())).create()) {
            stream.write(out.getSharedBuffer(), 0, out.length());
        }
    }

    static Segment load(FileIO io, String path) throws IOException {
        Segment segment = LISTINGS.getIfPresent(path);
        if (segment == null) {
            try (InputStream stream = io.newInputFile(listingOf(path)).newStream()) {
                segment = parse(path, stream.readNBytes(MAX_LISTING_BYTES));
            }
            LISTINGS.put(path, segment);
        }
        return segment;
    }

    static Segment parse(String path, byte[] bytes) throws IOException {
        int size = bytes.length - Integer.BYTES;
        if (size < Integer.BYTES || ByteBuffer.wrap(bytes).getInt(size) != SegmentFile.checksum(bytes, 0, size)) {
            throw new IOException("its listing fails its checksum");
        }
        DataInputView in = new DataInputDeserializer(bytes);
        if (in.readInt() != VERSION) {
            throw new IOException("a newer flink-lake wrote it");
        }
        Instant written = Instant.ofEpochMilli(in.readLong());
        SegmentFile file = SegmentFile.read(path, in);
        List<Covered> covered = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            covered.add(new Covered(in.readUTF(), in.readLong()));
        }
        return new Segment(file, covered, written);
    }

    private static String listingOf(String path) {
        return path.substring(0, path.length() - DATA_SUFFIX.length()) + LISTING_SUFFIX;
    }
}
