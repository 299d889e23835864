package io.flinklake.parquet.format;

import static io.flinklake.parquet.format.ThriftReader.END;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/** A chunk's column index: the plain-encoded bounds and the null count of each data page. */
public final class ColumnIndex {
    private final BitSet nullPages = new BitSet();
    private final List<byte[]> mins = new ArrayList<>();
    private final List<byte[]> maxes = new ArrayList<>();
    private long[] nullCounts = {};

    public ColumnIndex(byte[] bytes) {
        ThriftReader in = new ThriftReader(bytes, 0, bytes.length);
        for (int id = in.field(0); id != END; id = in.field(id)) {
            switch (id) {
                case 1 -> {
                    int pages = in.list();
                    for (int page = 0; page < pages; page++) {
                        nullPages.set(page, in.boolElement());
                    }
                }
                case 2, 3 -> {
                    for (int left = in.list(); left > 0; left--) {
                        (id == 2 ? mins : maxes).add(in.binary());
                    }
                }
                case 5 -> {
                    nullCounts = new long[in.list()];
                    Arrays.setAll(nullCounts, page -> in.i64());
                }
                default -> in.skip();
            }
        }
    }

    public boolean describes(OffsetIndex pages) {
        return mins.size() == pages.pageCount() && maxes.size() == pages.pageCount();
    }

    /** Whether the page is marked as all NULL. Some writers also set this mark on pages that merely have no bounds. */
    public boolean isMarkedNull(int page) {
        return nullPages.get(page);
    }

    /** The number of NULLs in a page; negative if unknown. */
    public long nullCount(int page) {
        return nullCounts.length == mins.size() ? nullCounts[page] : -1;
    }

    public byte[] min(int page) {
        return mins.get(page);
    }

    public byte[] max(int page) {
        return maxes.get(page);
    }
}
