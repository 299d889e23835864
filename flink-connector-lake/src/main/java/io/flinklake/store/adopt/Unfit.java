package io.flinklake.store.adopt;

/** Why a file cannot be adopted, and what to do. {@link SourceFolder} adds the file's name. */
final class Unfit extends RuntimeException {
    private static final long serialVersionUID = 1L;

    Unfit(String reason) {
        super(reason);
    }
}
