package io.flinklake.parquet.format;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Statistics that certain released writers got wrong.
 *
 * @param binaryBounds parquet-mr before 1.8 kept bounds in buffers that it went on to overwrite (PARQUET-251)
 * @param decimalBounds parquet-cpp before 4.0 misordered decimals that are stored as bytes (PARQUET-1655)
 * @param binaryNullCounts parquet-cpp before 6.0 counted no nulls in dictionary arrays (ARROW-12513)
 */
record WriterFaults(boolean binaryBounds, boolean decimalBounds, boolean binaryNullCounts) {
    private static final Pattern WRITER =
            Pattern.compile("parquet-(mr|cpp)\\S*(?: version (\\d{1,6})\\.(\\d{1,6}))?.*", Pattern.DOTALL);

    static WriterFaults of(String createdBy) {
        Matcher writer = WRITER.matcher(createdBy);
        if (!writer.matches()) {
            return new WriterFaults(false, false, false);
        }
        int major = writer.group(2) == null ? 0 : Integer.parseInt(writer.group(2));
        int minor = writer.group(3) == null ? 0 : Integer.parseInt(writer.group(3));
        return writer.group(1).equals("mr")
                ? new WriterFaults(major < 1 || (major == 1 && minor < 8), false, false)
                : new WriterFaults(false, major < 4, major < 6);
    }
}
