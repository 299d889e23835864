package io.flinklake.source;

import io.flinklake.parquet.format.ByteRange;
import io.flinklake.store.scan.FileTask;
import org.apache.flink.api.connector.source.SourceSplit;

/**
 * The row groups of one file that start in a range of its bytes.
 *
 * @param nextRow the position from which rows have not been emitted yet
 */
public record LakeSplit(int number, FileTask file, ByteRange range, long nextRow) implements SourceSplit {
    @Override
    public String splitId() {
        return Integer.toString(number);
    }

    public LakeSplit from(long row) {
        return new LakeSplit(number, file, range, row);
    }

    public long length() {
        return Math.min(range.end(), file.length()) - range.start();
    }
}
