package io.flinklake.maintenance;

import static java.util.Objects.requireNonNull;

import io.flinklake.index.Index;
import io.flinklake.index.IndexDefinition;
import io.flinklake.index.IndexUpkeep;
import io.flinklake.index.SegmentSizes;
import io.flinklake.store.TableLocation;
import io.flinklake.store.scan.FileTask;
import io.flinklake.store.scan.IcebergTarget;
import io.flinklake.store.write.SortSpace;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.typeinfo.BasicTypeInfo;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.table.api.TableException;
import org.apache.flink.util.ExceptionUtils;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.jspecify.annotations.Nullable;

/** Creates, refreshes and drops the indexes of one table. Building takes no lock and makes no snapshot. */
public record IndexJobs(TableLocation location, JobRunner jobs) {
    private static final int COMMIT_ATTEMPTS = 100;

    /** The table learns of the index only once it is built. False if another has taken its name by then. */
    public boolean create(IndexDefinition index) {
        boolean defined = false;
        try {
            build(index, IcebergTarget.of(location, location.load(), List.of()).filesByAge());
            defined = define(index.name(), null, index.toProperty());
            return defined;
        } finally {
            // Even if the commit's outcome is unknown: an index without segments is slow, but right.
            if (!defined) {
                Index.deleteSegments(location, index);
            }
        }
    }

    public void refresh(IndexDefinition index) {
        IndexUpkeep work = IndexUpkeep.of(location, location.load(), index, Instant.now());
        build(index, work.files());
        work.replaced().forEach(segment -> segment.delete(location.io()));
        if (!IndexDefinition.allIn(location.load().properties()).contains(index)) {
            // It was dropped during the build.
            Index.deleteSegments(location, index);
        }
    }

    /** Running scans go on in the data files. */
    public void drop(IndexDefinition index) {
        define(index.name(), index.toProperty(), null);
        Index.deleteSegments(location, index);
    }

    private void build(IndexDefinition index, List<FileTask> files) {
        List<List<FileTask>> groups = SegmentSizes.group(files, jobs.parallelism());
        if (groups.isEmpty()) {
            return;
        }
        StreamExecutionEnvironment environment = jobs.newEnvironment();
        environment.setRuntimeMode(RuntimeExecutionMode.BATCH);
        environment.setParallelism(Math.min(groups.size(), jobs.parallelism()));
        DataStream<Void> built = environment
                .fromSequence(0, groups.size() - 1L)
                .transform(
                        "Build segments",
                        BasicTypeInfo.VOID_TYPE_INFO,
                        new BuildSegmentOperator(location, index, groups));
        SortSpace.reserveFor(built.getTransformation());
        built.sinkTo(new DiscardingSink<>());
        StreamGraph graph = environment.getStreamGraph();
        graph.setJobName("Build index " + index.name() + " of " + location);
        await(graph, index);
    }

    private void await(StreamGraph graph, IndexDefinition index) {
        JobClient job = null;
        try {
            job = jobs.submit(graph);
            job.getJobExecutionResult().get();
        } catch (Exception e) {
            if (job != null) {
                var unused = job.cancel();
            }
            ExceptionUtils.checkInterrupted(e);
            throw new TableException("Cannot build index '%s' of %s".formatted(index.name(), location), e);
        }
    }

    /** Changes an index's property if it has the expected value; null is none. */
    private boolean define(String name, @Nullable String expected, @Nullable String value) {
        String property = IndexDefinition.property(name);
        TableOperations operations = location.operations();
        for (int attempt = 1; ; attempt++) {
            TableMetadata base = requireNonNull(operations.refresh());
            if (!Objects.equals(base.properties().get(property), expected)) {
                return Objects.equals(base.properties().get(property), value);
            }
            TableMetadata.Builder next = TableMetadata.buildFrom(base);
            try {
                operations.commit(
                        base,
                        (value == null
                                        ? next.removeProperties(Set.of(property))
                                        : next.setProperties(Map.of(property, value)))
                                .build());
                return true;
            } catch (CommitFailedException | CommitStateUnknownException e) {
                if (attempt == COMMIT_ATTEMPTS) {
                    throw new TableException(
                            "Cannot change index '%s' of %s, as other writers came first on every try. Run the statement again."
                                    .formatted(name, location),
                            e);
                }
            }
        }
    }
}
