package io.flinklake.parquet.format;

import static io.flinklake.parquet.format.ThriftReader.END;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A file's metadata. It records only where each column chunk's entry lies, and parses that entry on demand. */
public final class Footer {
    /** A row group. Row counts come from the row groups, since some writers leave the file's total at 0. */
    public record RowGroup(int ordinal, long firstRow, int rowCount) {}

    /** A row count above this is checked against a column's value count, as a scan allocates one bit per row. */
    private static final int MANY_ROWS = 1 << 24;

    /** The key in the footer of each file that flink-lake writes. Its value repeats the footer's {@code created_by}. */
    public static final String OWN_FILE = "lake.writer";

    /** The keys of the key-value metadata that are kept. Other keys may have values of several megabytes. */
    private static final Pattern KEPT_KEYS =
            Pattern.compile("lake\\..*|org\\.apache\\.spark\\.(version|timeZone|legacy.*)");

    private final byte[] bytes;
    private final List<RowGroup> rowGroups = new ArrayList<>();
    private final List<int[]> chunkPlaces = new ArrayList<>();
    private final BitSet orderedColumns = new BitSet();
    private final SchemaNode schema;
    private final WriterFaults faults;
    private final boolean isOwn;
    private final Map<String, String> notes = new HashMap<>();

    public Footer(byte[] bytes) {
        this.bytes = bytes;
        ThriftReader in = new ThriftReader(bytes, 0, bytes.length);
        SchemaNode root = null;
        String createdBy = "";
        for (int id = in.field(0); id != END; id = in.field(id)) {
            switch (id) {
                case 2 -> root = SchemaParser.parse(in);
                case 4 -> parseRowGroups(in);
                case 5 -> parseNotes(in);
                case 6 -> createdBy = in.string();
                case 7 -> parseColumnOrders(in);
                default -> in.skip();
            }
        }
        if (root == null) {
            throw new FormatException("the footer has no schema");
        }
        long columns = root.leaves().count();
        for (int[] places : chunkPlaces) {
            FormatException.check(places.length == columns, "a row group does not have the schema's columns");
        }
        this.schema = root;
        this.faults = WriterFaults.of(createdBy);
        // The key alone proves nothing: pyarrow and others copy a file's keys into files that they derive from it.
        this.isOwn = createdBy.equals(notes.get(OWN_FILE));
    }

    public SchemaNode schema() {
        return schema;
    }

    /** The key-value metadata under one of our keys, or one of Spark's calendar keys; null if the footer lacks it. */
    public @Nullable String keyValueMetadata(String key) {
        return notes.get(key);
    }

    /**
     * Whether flink-lake wrote the file. Only then are its statistics trusted to prove that a row is to be deleted, or
     * to answer MIN and MAX.
     */
    public boolean isOwn() {
        return isOwn;
    }

    /** Whether the footer says that a column is NULL in every row. That is not checked. */
    public boolean claimsOnlyNulls(SchemaNode leaf) {
        return rowGroups.stream()
                .allMatch(group -> parseChunk(group, leaf.column()).claimsOnlyNulls());
    }

    /** The size of the footer in the file, in bytes. */
    public int length() {
        return bytes.length;
    }

    /** The approximate heap size of the footer, in bytes. */
    public long heapSize() {
        return bytes.length + schema.leaves().count() * (256L + (long) Integer.BYTES * rowGroups.size());
    }

    public List<RowGroup> rowGroups() {
        return Collections.unmodifiableList(rowGroups);
    }

    public ChunkMetadata chunk(RowGroup group, SchemaNode leaf) {
        return parseChunk(group, leaf.column()).metadata(leaf, orderedColumns.get(leaf.column()), faults);
    }

    /** The offset of a row group's first column, which decides the split that it belongs to. */
    public long start(RowGroup group) {
        return chunkPlaces.get(group.ordinal()).length == 0
                ? 0
                : parseChunk(group, 0).start();
    }

    private ChunkParser parseChunk(RowGroup group, int column) {
        return chunkAt(chunkPlaces.get(group.ordinal())[column]);
    }

    private ChunkParser chunkAt(int place) {
        return new ChunkParser(new ThriftReader(bytes, place, bytes.length));
    }

    private void parseRowGroups(ThriftReader in) {
        long firstRow = 0;
        for (int left = in.list(); left > 0; left--) {
            int[] places = {};
            long rows = -1;
            for (int id = in.field(0); id != END; id = in.field(id)) {
                switch (id) {
                    case 1 -> places = placesOfStructs(in);
                    case 3 -> rows = in.i64();
                    default -> in.skip();
                }
            }
            FormatException.check(rows >= 0, "a row group has an invalid row count");
            Limit.ROW_GROUP.check(rows);
            FormatException.check(
                    rows <= MANY_ROWS
                            || places.length == 0
                            || rows <= chunkAt(places[0]).valueCount(),
                    "a row group has more rows than values");
            if (rows > 0) {
                rowGroups.add(new RowGroup(rowGroups.size(), firstRow, (int) rows));
                chunkPlaces.add(places);
                firstRow += rows;
            }
        }
    }

    private static int[] placesOfStructs(ThriftReader in) {
        int[] places = new int[in.list()];
        for (int i = 0; i < places.length; i++) {
            places[i] = in.position();
            in.skipStruct();
        }
        return places;
    }

    private void parseNotes(ThriftReader in) {
        for (int left = in.list(); left > 0; left--) {
            String key = "";
            for (int id = in.field(0); id != END; id = in.field(id)) {
                if (id == 1) {
                    key = in.string();
                    if (KEPT_KEYS.matcher(key).matches()) {
                        notes.put(key, "");
                    }
                } else if (id == 2 && notes.containsKey(key)) {
                    notes.put(key, in.string());
                } else {
                    in.skip();
                }
            }
        }
    }

    private void parseColumnOrders(ThriftReader in) {
        int columns = in.list();
        for (int column = 0; column < columns; column++) {
            // 1 is the type-defined order. 2 is IEEE 754 total order, which agrees with it for ordinary numbers.
            int order = in.union();
            orderedColumns.set(column, order == 1 || order == 2);
        }
    }
}
