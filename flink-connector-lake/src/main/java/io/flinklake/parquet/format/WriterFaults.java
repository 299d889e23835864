package io.flinklake.parquet.format;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The statistics that released writers are known to have got wrong, by the {@code created_by} of a footer. Only faults
 * that lose rows are listed. Bounds that are merely too wide do no harm, since a foreign file's never answer MIN or MAX.
 *
 * @param writer its name in lower case, without the version
 * @param major 0 if it gives no version
 */
record WriterFaults(String writer, int major, int minor) {
    private static final Pattern CREATED_BY =
            Pattern.compile("([^\\s(]*)(?:\\D{0,20}?(\\d{1,6})(?:\\.(\\d{1,6}))?)?.*", Pattern.DOTALL);

    static WriterFaults of(String createdBy) {
        Matcher parts = CREATED_BY.matcher(createdBy.toLowerCase(Locale.ROOT).replaceFirst("\\(build.*", ""));
        return parts.matches()
                ? new WriterFaults(parts.group(1), number(parts.group(2)), number(parts.group(3)))
                : new WriterFaults("", 0, 0);
    }

    /** Whether values may lie outside the bounds of the column's chunks or pages. */
    boolean hasFalseBounds(SchemaNode leaf, boolean usesDictionary) {
        boolean isBytes = leaf.type().isBytes();
        boolean isUnsigned = leaf.kind() == Annotation.Kind.UNSIGNED;
        if (leaf.kind() == Annotation.Kind.DECIMAL && misordersDecimals(leaf)) {
            return true;
        }
        return switch (writer) {
            // Kept bounds in buffers that it went on to overwrite (PARQUET-251).
            case "parquet-mr" -> isBytes && isBefore(1, 8);
            // Left later chunks of a dictionary array out of the bounds (Arrow GH-15042 and GH-34106).
            case "parquet-cpp", "parquet-cpp-arrow" ->
                major < 12 && usesDictionary && leaf.type() == PhysicalType.BYTE_ARRAY;
            // Merges the bounds of pages as if unsigned numbers were signed (Polars 15323), a string were equal to its
            // prefix, and NaN had an order. It gives no version.
            case "polars" ->
                isBytes || isUnsigned || leaf.type() == PhysicalType.FLOAT || leaf.type() == PhysicalType.DOUBLE;
            // The library that earlier releases of Polars wrote with. It merged even integers wrongly (Polars 7842).
            case "arrow2" -> true;
            default -> false;
        };
    }

    boolean hasFalseNullCount(SchemaNode leaf, long count, boolean usesDictionary) {
        return switch (writer) {
            // Counted no NULL in a dictionary array (ARROW-12513).
            case "parquet-cpp", "parquet-cpp-arrow" -> major < 6 && leaf.type() == PhysicalType.BYTE_ARRAY;
            // Counts a chunk's NULLs again for each page that uses a dictionary (Polars 29321), and misses those of a
            // parent (Polars 20621).
            case "polars", "arrow2" ->
                (usesDictionary && count != 0) || leaf.levels().definition() > 1;
            default -> false;
        };
    }

    /**
     * Many writers have compared decimals that are stored as bytes without their sign: parquet-cpp (PARQUET-1655), Polars
     * (29347), arrow-rs (10860, 11073) and ClickHouse (83754). So such bounds count only from writers that are known to be right.
     */
    private boolean misordersDecimals(SchemaNode leaf) {
        if (!leaf.type().isBytes()) {
            // Wrote the bits of a float as the bound (hyparquet-writer 38).
            return writer.startsWith("hyparquet");
        }
        return switch (writer) {
            case "parquet-mr", "parquet-mr-trino", "duckdb", "impala" -> false;
            case "parquet-cpp-arrow" -> major < 4;
            case "parquet-rs" -> major < 20 || leaf.type() == PhysicalType.BYTE_ARRAY;
            default -> true;
        };
    }

    private boolean isBefore(int otherMajor, int otherMinor) {
        return major < otherMajor || (major == otherMajor && minor < otherMinor);
    }

    private static int number(@Nullable String digits) {
        return digits == null ? 0 : Integer.parseInt(digits);
    }
}
