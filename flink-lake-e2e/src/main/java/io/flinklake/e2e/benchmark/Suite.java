package io.flinklake.e2e.benchmark;

import java.util.List;

/** Tables, and the work that is timed on them. */
interface Suite {
    String name();

    List<Contender> contenders();

    default boolean changesTables() {
        return false;
    }

    List<Dataset> datasets(long rows);

    List<Case> cases(long rows, int parallelism);
}
