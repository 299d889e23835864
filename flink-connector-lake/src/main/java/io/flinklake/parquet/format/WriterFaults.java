package io.flinklake.parquet.format;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Known statistics bugs of released Parquet writers, looked up by a footer's {@code created_by}. Only bugs that would
 * lose rows are listed. Bounds that are merely too wide are harmless, because MIN and MAX are never answered from
 * another writer's statistics.
 *
 * @param writer the writer's name in lower case, without the version
 * @param major the major version; 0 if the writer gives none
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
            // Before 1.8 it kept bounds in buffers that it later overwrote (PARQUET-251).
            case "parquet-mr" -> isBytes && isBefore(1, 8);
            // Before 12 it left later chunks of a dictionary array out of the bounds (Arrow GH-15042 and GH-34106).
            case "parquet-cpp", "parquet-cpp-arrow" ->
                major < 12 && usesDictionary && leaf.type() == PhysicalType.BYTE_ARRAY;
            // Polars merges page bounds as if unsigned numbers were signed (Polars 15323), a string were equal to its
            // prefix, and NaN were ordered. It gives no version, so no release can be exempted.
            case "polars" ->
                isBytes || isUnsigned || leaf.type() == PhysicalType.FLOAT || leaf.type() == PhysicalType.DOUBLE;
            // Earlier releases of Polars wrote with arrow2, which merged even integer bounds wrongly (Polars 7842).
            case "arrow2" -> true;
            default -> false;
        };
    }

    boolean hasFalseNullCount(SchemaNode leaf, long count, boolean usesDictionary) {
        return switch (writer) {
            // Before 6 it did not count the NULLs of a dictionary array (ARROW-12513).
            case "parquet-cpp", "parquet-cpp-arrow" -> major < 6 && leaf.type() == PhysicalType.BYTE_ARRAY;
            // Both count a chunk's NULLs again for each dictionary-encoded page (Polars 29321), and miss the NULLs of a
            // parent (Polars 20621).
            case "polars", "arrow2" ->
                (usesDictionary && count != 0) || leaf.levels().definition() > 1;
            default -> false;
        };
    }

    /**
     * Whether a decimal column's bounds may be wrong. Many writers have ignored the sign when comparing decimals that
     * are stored as bytes: parquet-cpp (PARQUET-1655), Polars (29347), arrow-rs (10860, 11073) and ClickHouse (83754).
     * Such bounds are therefore trusted only from writers that are known to be correct.
     */
    private boolean misordersDecimals(SchemaNode leaf) {
        if (!leaf.type().isBytes()) {
            // hyparquet wrote the bits of a float as the bound (hyparquet-writer 38).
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
