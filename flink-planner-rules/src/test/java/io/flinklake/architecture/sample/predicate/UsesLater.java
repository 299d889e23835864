package io.flinklake.architecture.sample.predicate;

import io.flinklake.architecture.sample.source.UsesEarlier;

public interface UsesLater {
    UsesEarlier later();
}
