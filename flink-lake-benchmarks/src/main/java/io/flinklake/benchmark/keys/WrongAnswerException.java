package io.flinklake.benchmark.keys;

import io.flinklake.benchmark.Contender;

/** An engine's answer differs from the model's. Unlike other failures of an engine, this stops the suite. */
final class WrongAnswerException extends IllegalStateException {
    private static final long serialVersionUID = 1L;

    WrongAnswerException(Contender contender, Object found, Object expected) {
        super("Wrong answer from %s: %s, but the reference has %s".formatted(contender.id(), found, expected));
    }
}
