package io.flinklake.e2e.tester;

import org.apache.flink.util.ExceptionUtils;

/**
 * What a comparison showed.
 *
 * @param reason the same for verdicts that probably have one cause
 */
record Verdict(Outcome outcome, String reason, String detail) {
    static final Verdict AGREES = new Verdict(Outcome.AGREES, "", "");

    enum Outcome {
        AGREES,
        /** One of our own checks refused the statement when it was planned. */
        REFUSED,
        /** DuckDB cannot run it, or Flink fails on it without our connector too. */
        SET_ASIDE,
        WRONG_ROWS,
        ERROR
    }

    static Verdict of(Outcome outcome, String prefix, Throwable failure) {
        return new Verdict(outcome, prefix + reason(failure), ExceptionUtils.stringifyException(root(failure)));
    }

    /** The class of the root cause and the start of its message, without names and numbers. */
    static String reason(Throwable failure) {
        Throwable root = root(failure);
        String words = String.valueOf(root.getMessage())
                .strip()
                .lines()
                .findFirst()
                .orElse("")
                .replaceAll("'[^']*'|`[^`]*`|\"[^\"]*\"|\\S*[\\d_$]\\S*", "_");
        return root.getClass().getSimpleName() + ": " + words.substring(0, Math.min(60, words.length()));
    }

    static Throwable root(Throwable failure) {
        return failure.getCause() == null ? failure : root(failure.getCause());
    }

    boolean isFailure() {
        return outcome == Outcome.WRONG_ROWS || outcome == Outcome.ERROR;
    }

    boolean isLike(Verdict other) {
        return outcome == other.outcome && reason.equals(other.reason);
    }
}
