package io.flinklake.parquet.format;

import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How much memory a file's rows take once they are decoded, which can be thousands of times the file's length.
 *
 * @param total the bytes of all rows
 * @param row the bytes to expect of one row
 */
public record DecodedSize(long total, long row) {
    /** The footer key under which our writer gives the bytes of all strings and binaries, and the most of one row. */
    public static final String KEY = "lake.value-bytes";

    private static final Pattern TEXT = Pattern.compile("(\\d{1,18}),(\\d{1,18})");

    /**
     * Reads the sizes from a footer. For another writer's file they are those of the uncompressed pages and of a mean
     * row, which is too little where values repeat or differ much in length.
     */
    public static DecodedSize of(Footer footer) {
        Matcher own = TEXT.matcher(Objects.requireNonNullElse(footer.keyValueMetadata(KEY), ""));
        long total = 0;
        long rows = 0;
        for (Footer.RowGroup group : footer.rowGroups()) {
            rows += group.rowCount();
            total += footer.schema()
                    .leaves()
                    .mapToLong(leaf -> footer.chunk(group, leaf).pages().uncompressedSize())
                    .sum();
        }
        long mean = total / Math.max(1, rows);
        return footer.isOwn() && own.matches()
                ? new DecodedSize(
                        Math.max(total, Long.parseLong(own.group(1))), Math.max(mean, Long.parseLong(own.group(2))))
                : new DecodedSize(total, mean);
    }

    /** The bytes to expect of some of the rows. */
    public long ofRows(long count) {
        return (long) Math.min((double) total, (double) count * row);
    }

    public String toText() {
        return total + "," + row;
    }
}
