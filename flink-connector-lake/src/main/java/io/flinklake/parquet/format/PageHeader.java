package io.flinklake.parquet.format;

import static io.flinklake.parquet.format.ThriftReader.END;

import java.util.OptionalInt;

/** The header of a data page of either version, or of a dictionary page. */
public final class PageHeader {
    private static final int MAX_PAGE_BYTES = Integer.MAX_VALUE - 64;

    public enum Type {
        DATA_V1,
        DATA_V2,
        DICTIONARY,
        OTHER
    }

    private final int length;
    private Type type = Type.OTHER;
    private int uncompressedSize = -1;
    private int compressedSize = -1;
    private OptionalInt checksum = OptionalInt.empty();
    private int valueCount;
    private Encoding encoding = Encoding.UNKNOWN;
    private Encoding definitionEncoding = Encoding.RLE;
    private Encoding repetitionEncoding = Encoding.RLE;
    private int definitionBytes;
    private int repetitionBytes;
    private boolean compressed = true;

    /** Parses a header. Throws {@link FormatException.Truncated} if it extends past {@code limit}. */
    public PageHeader(byte[] bytes, int from, int limit) {
        ThriftReader in = new ThriftReader(bytes, from, limit);
        int declaredType = -1;
        for (int id = in.field(0); id != END; id = in.field(id)) {
            switch (id) {
                case 1 -> declaredType = in.i32();
                case 2 -> uncompressedSize = in.i32();
                case 3 -> compressedSize = in.i32();
                case 4 -> checksum = OptionalInt.of(in.i32());
                case 5 -> parseDetails(in, Type.DATA_V1);
                case 7 -> parseDetails(in, Type.DICTIONARY);
                case 8 -> parseVersion2(in);
                default -> in.skip();
            }
        }
        length = in.position() - from;
        long levels = (long) definitionBytes + repetitionBytes;
        FormatException.check(
                (type != Type.OTHER || declaredType == 1)
                        && Math.min(valueCount, Math.min(definitionBytes, repetitionBytes)) >= 0
                        && Math.min(compressedSize, uncompressedSize) >= levels
                        && Math.max((long) length + compressedSize, uncompressedSize) <= MAX_PAGE_BYTES,
                "a page header is invalid");
    }

    public Type type() {
        return type;
    }

    public boolean isData() {
        return type == Type.DATA_V1 || type == Type.DATA_V2;
    }

    /** The bytes of the header itself. */
    public int length() {
        return length;
    }

    /** The bytes of header and body in the file. */
    public int storedSize() {
        return length + compressedSize;
    }

    public int compressedSize() {
        return compressedSize;
    }

    public int uncompressedSize() {
        return uncompressedSize;
    }

    public OptionalInt checksum() {
        return checksum;
    }

    /** The number of entries in the page, which includes NULLs and empty lists. */
    public int valueCount() {
        return valueCount;
    }

    public Encoding encoding() {
        return encoding;
    }

    public Encoding definitionEncoding() {
        return definitionEncoding;
    }

    public Encoding repetitionEncoding() {
        return repetitionEncoding;
    }

    /** The size of the definition levels, which a V2 page stores uncompressed before its values; 0 for a V1 page. */
    public int definitionBytes() {
        return definitionBytes;
    }

    public int repetitionBytes() {
        return repetitionBytes;
    }

    public boolean isCompressed() {
        return compressed;
    }

    private void parseDetails(ThriftReader in, Type parsed) {
        type = parsed;
        for (int id = in.field(0); id != END; id = in.field(id)) {
            if (id == 1) {
                valueCount = in.i32();
            } else if (id == 2) {
                encoding = Encoding.of(in.i32());
            } else if (id == 3 && parsed == Type.DATA_V1) {
                definitionEncoding = Encoding.of(in.i32());
            } else if (id == 4 && parsed == Type.DATA_V1) {
                repetitionEncoding = Encoding.of(in.i32());
            } else {
                in.skip();
            }
        }
    }

    private void parseVersion2(ThriftReader in) {
        type = Type.DATA_V2;
        for (int id = in.field(0); id != END; id = in.field(id)) {
            switch (id) {
                case 1 -> valueCount = in.i32();
                case 4 -> encoding = Encoding.of(in.i32());
                case 5 -> definitionBytes = in.i32();
                case 6 -> repetitionBytes = in.i32();
                case 7 -> compressed = in.boolField();
                default -> in.skip();
            }
        }
    }
}
