package io.flinklake.architecture.sample.sink;

import io.flinklake.architecture.sample.source.UsesEarlier;

interface UsesNeighbour {
    UsesEarlier neighbour();
}
