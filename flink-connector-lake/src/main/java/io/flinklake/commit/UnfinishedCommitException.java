package io.flinklake.commit;

import java.io.IOException;
import org.slf4j.LoggerFactory;

/** The committer has given up: concurrent writers won every race, or it cannot learn whether its commit succeeded. */
public final class UnfinishedCommitException extends IOException {
    private static final long serialVersionUID = 1L;

    /** The reason is logged and quoted. As a cause it would hide the message, since the SQL client shows only the last one. */
    UnfinishedCommitException(String message, Throwable reason) {
        super(message + " The reason: " + innermost(reason));
        LoggerFactory.getLogger(UnfinishedCommitException.class).info(message, reason);
    }

    private static Throwable innermost(Throwable failure) {
        return failure.getCause() == null ? failure : innermost(failure.getCause());
    }
}
