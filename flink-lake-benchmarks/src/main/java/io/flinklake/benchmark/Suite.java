package io.flinklake.benchmark;

import java.util.List;

/** Measurements that share their tables and a section of the report. */
public interface Suite {
    String name();

    List<Contender> contenders();

    List<String> caseNames();

    /** Flags that hold for this suite unless the command line gives them. */
    default List<String> defaultFlags() {
        return List.of();
    }

    /** Measures the chosen cases on a cluster of its own, and gives the results as Markdown. */
    String run(Options options) throws Exception;
}
