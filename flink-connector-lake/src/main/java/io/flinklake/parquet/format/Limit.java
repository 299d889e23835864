package io.flinklake.parquet.format;

/** Upper limits on the sizes that a file declares, checked before memory is allocated. A small heap lowers them. */
public enum Limit {
    FOOTER("bytes in its footer or in a page index", 256 << 20, 4),
    PAGE("bytes in a page", 1 << 30, 4),
    /** Applies only to a page that is decoded all at once. */
    PAGE_VALUES("values in a page", 1 << 28, 64),
    ROW_GROUP("rows in a row group", Integer.MAX_VALUE - 64, 1);

    /** A file that may be valid, but exceeds a limit. */
    public static final class Exceeded extends RuntimeException {
        private static final long serialVersionUID = 1L;

        private Exceeded(String message) {
            super(message);
        }
    }

    private final String what;
    private final long fixed;
    private final long most;

    Limit(String what, long fixed, int heapPerUnit) {
        this.what = what;
        this.fixed = fixed;
        this.most = Math.min(fixed, Runtime.getRuntime().maxMemory() / heapPerUnit);
    }

    public void check(long declared) {
        if (declared > most) {
            throw new Exceeded(
                    "it declares %s %s, and the limit is %s. If it is not damaged, write it in smaller parts%s"
                            .formatted(
                                    declared, what, most, declared > fixed ? "" : ", or give this process more heap"));
        }
    }
}
