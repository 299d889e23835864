package io.flinklake.benchmark.batch;

import io.flinklake.benchmark.Case;
import io.flinklake.benchmark.Dataset;
import io.flinklake.benchmark.DuckDbEngine;
import io.flinklake.benchmark.Options;
import io.flinklake.benchmark.Report;
import io.flinklake.benchmark.Suite;
import io.flinklake.benchmark.Workspace;
import io.flinklake.e2e.DirectSubmission;
import io.flinklake.e2e.EmbeddedCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.runtime.minicluster.MiniCluster;

/** Tables that are written once, and the batch statements that are timed on them. */
public interface BatchSuite extends Suite {
    default boolean changesTables() {
        return false;
    }

    /** Writes any input files that the data sets' generator queries read. */
    default void stage(DuckDbEngine duckDb, Path folder, Options options) throws IOException {}

    List<Dataset> datasets(long rows);

    List<Case> cases(long rows, int parallelism);

    @Override
    default List<String> caseNames() {
        return cases(1, 1).stream().map(Case::name).toList();
    }

    @Override
    default String run(Options options) throws Exception {
        try (MiniCluster cluster = EmbeddedCluster.start(options.parallelism(), "1g")) {
            DirectSubmission.to(cluster);
            try (Workspace workspace = Workspace.open(this, options)) {
                return Report.measure(this, options.casesOf(this), workspace.engines(), workspace.reference(), options)
                        + Report.layouts(workspace.layouts());
            }
        }
    }
}
