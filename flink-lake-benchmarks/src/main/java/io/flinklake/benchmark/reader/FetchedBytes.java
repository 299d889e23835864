package io.flinklake.benchmark.reader;

import io.flinklake.parquet.io.ScanCounts;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.internal.column.columnindex.OffsetIndex;
import org.roaringbitmap.RoaringBitmap;

/** Compares what our reader fetches with the pages that hold selected rows, as parquet-java finds them. */
final class FetchedBytes {
    private FetchedBytes() {}

    /**
     * The ratio of fetched to needed bytes. It leaves out dictionaries, and counts a second read, whose metadata is
     * cached.
     */
    static double overNeeded(FileShape shape, Path folder, List<RoaringBitmap> bitmaps) throws IOException {
        long fetched = 0;
        long needed = 0;
        LakeReads reads = new LakeReads(Reader.PAGES_CACHED, shape, folder);
        try (ParquetFileReader file = ParquetJavaReads.open(shape.fileIn(folder))) {
            for (RoaringBitmap selected : bitmaps) {
                reads.sum(selected);
                fetched -= reads.counts.get(ScanCounts.Kind.BYTES_READ);
                reads.sum(selected);
                fetched += reads.counts.get(ScanCounts.Kind.BYTES_READ);
                for (BlockMetaData group : file.getRowGroups()) {
                    long first = group.getRowIndexOffset();
                    if (selected.intersects(first, first + group.getRowCount())) {
                        for (ColumnChunkMetaData chunk : group.getColumns()) {
                            OffsetIndex pages = file.readOffsetIndex(chunk);
                            fetched -= pages.getOffset(0) - chunk.getStartingPos();
                            needed += bytesOfPages(pages, group, selected);
                        }
                    }
                }
            }
        }
        return (double) fetched / needed;
    }

    private static long bytesOfPages(OffsetIndex pages, BlockMetaData group, RoaringBitmap selected) {
        long first = group.getRowIndexOffset();
        long bytes = 0;
        for (int page = 0; page < pages.getPageCount(); page++) {
            if (selected.intersects(
                    first + pages.getFirstRowIndex(page),
                    first + pages.getLastRowIndex(page, group.getRowCount()) + 1)) {
                bytes += pages.getCompressedPageSize(page);
            }
        }
        return bytes;
    }
}
