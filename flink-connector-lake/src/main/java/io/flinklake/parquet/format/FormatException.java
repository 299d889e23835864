package io.flinklake.parquet.format;

/** Bytes that break the Parquet format, or a value that cannot be used. Whoever catches it adds file and column. */
public class FormatException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public FormatException(String message) {
        super(message);
    }

    /** A structure that runs past the bytes at hand. */
    public static final class Truncated extends FormatException {
        private static final long serialVersionUID = 1L;

        public Truncated(String what) {
            super(what + " ends too early");
        }
    }

    public static void check(boolean holds, String otherwise) {
        if (!holds) {
            throw new FormatException(otherwise);
        }
    }
}
