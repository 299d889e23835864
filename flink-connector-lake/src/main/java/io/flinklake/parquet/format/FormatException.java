package io.flinklake.parquet.format;

/** Bytes that violate the Parquet format, or an unusable value. The catcher adds the file and column names. */
public class FormatException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public FormatException(String message) {
        super(message);
    }

    /** A structure that extends past the available bytes. */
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
