package io.flinklake.write;

import org.apache.flink.runtime.throwable.ThrowableAnnotation;
import org.apache.flink.runtime.throwable.ThrowableType;

/** The table cannot take a statement's files. It does not hold them, and another try would end the same way. */
@ThrowableAnnotation(ThrowableType.NonRecoverableError)
public final class CommitRefusedException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public CommitRefusedException(String message) {
        super(message);
    }
}
