package io.flinklake.benchmark;

import java.util.HexFormat;

/** SplitMix64: random-looking values as a function of a number. They cost far less than any sink does. */
public final class SplitMix {
    private static final HexFormat HEX = HexFormat.of();

    private SplitMix() {}

    /** Different seeds give different values. */
    public static long of(long seed) {
        long bits = (seed + 1) * 0x9E3779B97F4A7C15L;
        bits = (bits ^ (bits >>> 30)) * 0xBF58476D1CE4E5B9L;
        bits = (bits ^ (bits >>> 27)) * 0x94D049BB133111EBL;
        return bits ^ (bits >>> 31);
    }

    /** 32 hexadecimal digits. */
    public static String hex(long seed) {
        return HEX.toHexDigits(of(seed)) + HEX.toHexDigits(of(of(seed)));
    }
}
