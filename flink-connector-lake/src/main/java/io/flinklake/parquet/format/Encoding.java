package io.flinklake.parquet.format;

import java.util.List;

/** Parquet's encodings, in the order of their codes. */
public enum Encoding {
    PLAIN,
    GROUP_VAR_INT,
    PLAIN_DICTIONARY,
    RLE,
    BIT_PACKED,
    DELTA_BINARY_PACKED,
    DELTA_LENGTH_BYTE_ARRAY,
    DELTA_BYTE_ARRAY,
    RLE_DICTIONARY,
    BYTE_STREAM_SPLIT,
    UNKNOWN;

    private static final List<Encoding> BY_CODE = List.of(values());

    static Encoding of(int code) {
        return code >= 0 && code < BY_CODE.size() ? BY_CODE.get(code) : UNKNOWN;
    }

    public boolean usesDictionary() {
        return this == PLAIN_DICTIONARY || this == RLE_DICTIONARY;
    }
}
