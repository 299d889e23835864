package io.flinklake.write;

import org.apache.flink.runtime.throwable.ThrowableAnnotation;
import org.apache.flink.runtime.throwable.ThrowableType;

/**
 * Thrown when a table rejects a commit. The table does not hold the commit's files, and a retry would fail the same
 * way.
 */
@ThrowableAnnotation(ThrowableType.NonRecoverableError)
public final class CommitRefusedException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public CommitRefusedException(String message) {
        super(message);
    }
}
