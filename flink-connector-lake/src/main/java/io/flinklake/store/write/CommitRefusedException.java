package io.flinklake.store.write;

/** The table cannot take a statement's files. It does not hold them, and another try would end the same way. */
public final class CommitRefusedException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    CommitRefusedException(String message) {
        super(message);
    }
}
