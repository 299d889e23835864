package io.flinklake.schema;

/** Remedies that several errors share. */
public final class Advice {
    /** A job that merely starts again would leave those rows in its target that its query no longer gives. */
    public static final String START_OVER =
            "start the job without its state, as an INSERT OVERWRITE that rebuilds its target";

    private Advice() {}
}
