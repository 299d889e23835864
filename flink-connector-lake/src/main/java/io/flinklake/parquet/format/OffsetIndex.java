package io.flinklake.parquet.format;

import static io.flinklake.parquet.format.ThriftReader.END;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Where each data page of a column chunk lies, and the rows that it holds. */
public final class OffsetIndex {
    private long[] offsets = {};
    private int[] sizes = {};
    private int[] firstRows = {0};

    private OffsetIndex() {}

    /**
     * Parses an offset index. Returns null if it contradicts the chunk or itself, and the reader then falls back to the
     * page headers.
     */
    public static @Nullable OffsetIndex parse(byte[] bytes, ByteRange chunk, int rowCount) {
        OffsetIndex index = new OffsetIndex();
        ThriftReader in = new ThriftReader(bytes, 0, bytes.length);
        for (int id = in.field(0); id != END; id = in.field(id)) {
            if (id == 1) {
                index.parseLocations(in);
            } else {
                in.skip();
            }
        }
        index.firstRows[index.pageCount()] = rowCount;
        return index.isSound(chunk) ? index : null;
    }

    public int pageCount() {
        return offsets.length;
    }

    public long offset(int page) {
        return offsets[page];
    }

    /** The stored size of a page in bytes, header included. */
    public int size(int page) {
        return sizes[page];
    }

    public int firstRow(int page) {
        return firstRows[page];
    }

    public int endRow(int page) {
        return firstRows[page + 1];
    }

    public int pageOf(int row) {
        int found = Arrays.binarySearch(firstRows, row);
        return found >= 0 ? found : -found - 2;
    }

    private void parseLocations(ThriftReader in) {
        int pages = in.list();
        offsets = new long[pages];
        sizes = new int[pages];
        firstRows = new int[pages + 1];
        for (int page = 0; page < pages; page++) {
            for (int id = in.field(0); id != END; id = in.field(id)) {
                switch (id) {
                    case 1 -> offsets[page] = in.i64();
                    case 2 -> sizes[page] = in.i32();
                    case 3 -> firstRows[page] = in.i32();
                    default -> in.skip();
                }
            }
        }
    }

    private boolean isSound(ByteRange chunk) {
        long end = chunk.start();
        for (int page = 0; page < pageCount(); page++) {
            if (offsets[page] < end || sizes[page] <= 0 || endRow(page) <= firstRow(page)) {
                return false;
            }
            end = offsets[page] + sizes[page];
        }
        return pageCount() > 0 && firstRows[0] == 0 && end > 0 && end <= chunk.end();
    }
}
