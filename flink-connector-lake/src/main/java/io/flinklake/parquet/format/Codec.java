package io.flinklake.parquet.format;

import java.util.List;

/** Parquet's compression codecs, in the order of their codes. */
public enum Codec {
    UNCOMPRESSED,
    SNAPPY,
    GZIP,
    LZO,
    BROTLI,
    LZ4,
    ZSTD,
    LZ4_RAW;

    private static final List<Codec> BY_CODE = List.of(values());

    static Codec of(int code) {
        if (code < 0 || code >= BY_CODE.size()) {
            throw new FormatException("compression codec " + code + " is unknown");
        }
        return BY_CODE.get(code);
    }
}
