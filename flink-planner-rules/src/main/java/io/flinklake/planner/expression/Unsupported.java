package io.flinklake.planner.expression;

import static java.util.Objects.requireNonNull;

/** Says why something cannot run in a scan. It never reaches a user as an error, as Flink then runs that part. */
public final class Unsupported extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public Unsupported(String reason) {
        super(reason, null, false, false);
    }

    public String reason() {
        return requireNonNull(getMessage());
    }
}
