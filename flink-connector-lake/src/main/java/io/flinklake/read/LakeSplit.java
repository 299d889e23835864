package io.flinklake.read;

import io.flinklake.index.CoveringSplit;
import io.flinklake.parquet.format.ByteRange;
import io.flinklake.scan.file.DeleteSource;
import io.flinklake.scan.file.FileTask;
import org.apache.flink.api.connector.source.SourceSplit;
import org.jspecify.annotations.Nullable;

/**
 * The row groups of one file that start in a range of its bytes.
 *
 * @param nextRow the position of the first row that has not been emitted yet
 * @param covering if not null, the covering index split to read instead; {@code file} is then the index segment
 */
public record LakeSplit(
        int number,
        FileTask file,
        ByteRange range,
        long nextRow,
        @Nullable CoveringSplit covering) implements SourceSplit {
    public LakeSplit(int number, FileTask file, ByteRange range, long nextRow) {
        this(number, file, range, nextRow, null);
    }

    public static LakeSplit of(int number, CoveringSplit covering) {
        return new LakeSplit(
                number,
                FileTask.of(covering.segment().path(), covering.segment().length()),
                ByteRange.WHOLE_FILE,
                0,
                covering);
    }

    public static LakeSplit ofWholeFile(FileTask file) {
        return new LakeSplit(0, file, ByteRange.WHOLE_FILE, 0);
    }

    /** This split with the rest of its covering split, which tracks progress itself instead of in {@code nextRow}. */
    public LakeSplit at(CoveringSplit rest) {
        return new LakeSplit(number, file, range, nextRow, rest);
    }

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

    /** The approximate serialized size of the split, in bytes. */
    public int weight() {
        return covering == null
                ? weight(file)
                : covering.members().stream()
                        .mapToInt(member -> weight(member.file()))
                        .sum();
    }

    private static int weight(FileTask file) {
        return 512
                + DeleteSource.weight(file.deletes())
                + (file.selected() == null ? 0 : file.selected().serializedSizeInBytes());
    }
}
