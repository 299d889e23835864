package io.flinklake.architecture.sample.source;

import io.flinklake.architecture.sample.predicate.UsesLater;

public interface UsesEarlier {
    UsesLater earlier();
}
