package io.flinklake.benchmark.reader;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.HexFormat;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.types.DataType;

/** A kind of column. Its values follow from a seed, and every reader folds them into a sum in the same way. */
enum Kind {
    LONG("optional int64 %s;", DataTypes.BIGINT()),
    DOUBLE("optional double %s;", DataTypes.DOUBLE()),
    TEXT("optional binary %s (STRING);", DataTypes.STRING()),
    /** A hundred distinct numbers, so that the column is dictionary-encoded. */
    CODE("optional int32 %s;", DataTypes.INT()),
    /** A hundred distinct strings. */
    LABEL("optional binary %s (STRING);", DataTypes.STRING()),
    LIST(
            "optional group %s (LIST) { repeated group list { optional int64 element; } }",
            DataTypes.ARRAY(DataTypes.BIGINT()));

    final String stored;

    @SuppressWarnings("ImmutableEnumChecker") // Flink's types do not change.
    final DataType declared;

    Kind(String stored, DataType declared) {
        this.stored = stored;
        this.declared = declared;
    }

    static long seed(long row, int column) {
        long mixed = (row * 2048 + column) * 0x9e3779b97f4a7c15L;
        mixed = (mixed ^ (mixed >>> 30)) * 0xbf58476d1ce4e5b9L;
        return (mixed ^ (mixed >>> 27)) >>> 1;
    }

    static boolean isNull(long seed) {
        return seed % 53 == 0;
    }

    /** The integer for this seed. It is also a list's first element, and the later elements count up from it. */
    static long whole(long seed) {
        return seed >>> 31;
    }

    static double real(long seed) {
        return (double) (seed % 1_000_000) / 100;
    }

    static int code(long seed) {
        return (int) (seed % 100);
    }

    static int listSize(long seed) {
        return (int) (seed % 5);
    }

    byte[] text(long seed) {
        return (this == LABEL ? "label-" + code(seed) : HexFormat.of().toHexDigits(seed)).getBytes(US_ASCII);
    }

    /** What the value adds to the sum. A string adds its length and its last byte. */
    long term(long seed) {
        if (isNull(seed)) {
            return 0;
        }
        return switch (this) {
            case LONG -> whole(seed);
            case DOUBLE -> Double.doubleToLongBits(real(seed));
            case CODE -> code(seed);
            case TEXT, LABEL -> {
                byte[] text = text(seed);
                yield text.length + text[text.length - 1];
            }
            case LIST -> {
                long size = listSize(seed);
                yield size * whole(seed) + size * (size - 1) / 2;
            }
        };
    }
}
