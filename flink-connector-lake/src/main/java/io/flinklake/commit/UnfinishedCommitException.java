package io.flinklake.commit;

import java.io.IOException;

/** The committer has given up: concurrent writers won every race, or it cannot learn whether its commit succeeded. */
public final class UnfinishedCommitException extends IOException {
    private static final long serialVersionUID = 1L;

    UnfinishedCommitException(String message, Throwable cause) {
        super(message, cause);
    }
}
