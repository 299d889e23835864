package io.flinklake.maintenance;

import io.flinklake.commit.TableUpdates;
import io.flinklake.index.Index;
import io.flinklake.index.IndexDefinition;
import io.flinklake.index.IndexRefresh;
import io.flinklake.index.SegmentSizes;
import io.flinklake.metastore.TableLocation;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.file.FileTask;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.apache.iceberg.UpdateProperties;
import org.jspecify.annotations.Nullable;

/** Creates, refreshes and drops the indexes of one table. Building takes no lock and makes no snapshot. */
public record IndexJobs(TableLocation location, JobRunner jobs) {

    /**
     * Builds the index, and only then adds its definition to the table. Returns false if another index has taken the
     * name in the meantime.
     */
    public boolean create(IndexDefinition index) {
        boolean defined = false;
        try {
            build(index, SnapshotScan.of(location, location.load(), List.of()).filesByAge());
            defined = define(index.name(), null, index.toProperty());
            return defined;
        } finally {
            // This is safe even if the commit's outcome is unknown: an index without segments is slow, but correct.
            if (!defined) {
                Index.deleteSegments(location, index);
            }
        }
    }

    public void refresh(IndexDefinition index) {
        IndexRefresh work = IndexRefresh.of(location, location.load(), index, Instant.now());
        build(index, work.files());
        work.replaced().forEach(segment -> segment.delete(location));
        if (!IndexDefinition.allIn(location.load().properties()).contains(index)) {
            // It was dropped during the build.
            Index.deleteSegments(location, index);
        }
    }

    /** Drops the index and deletes its segments. Running scans fall back to the data files. */
    public void drop(IndexDefinition index) {
        define(index.name(), index.toProperty(), null);
        Index.deleteSegments(location, index);
    }

    private void build(IndexDefinition index, List<FileTask> files) {
        List<List<FileTask>> groups = SegmentSizes.group(files, jobs.parallelism());
        if (groups.isEmpty()) {
            return;
        }
        MaintenanceJob.run(
                jobs,
                "build index '%s' of %s".formatted(index.name(), location.name()),
                groups.size(),
                new BuildSegmentOperator(location, index, groups));
    }

    /**
     * Compares and sets the table property of an index, where null means that it is absent. Returns whether the
     * property has the new value afterwards.
     */
    private boolean define(String name, @Nullable String expected, @Nullable String value) {
        String property = IndexDefinition.property(name);
        return TableUpdates.retrying(location, table -> {
            String found = table.properties().get(property);
            if (!Objects.equals(found, expected)) {
                return Objects.equals(found, value);
            }
            UpdateProperties update = table.updateProperties();
            (value == null ? update.remove(property) : update.set(property, value)).commit();
            return true;
        });
    }
}
