package io.flinklake.maintenance;

import io.flinklake.index.IndexDefinition;
import io.flinklake.maintenance.compact.Compactor;
import io.flinklake.maintenance.compact.FileGroups;
import io.flinklake.maintenance.compact.RewritePlan;
import io.flinklake.metastore.TableLocation;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.iceberg.Table;

/** Packs a table's small files and applies its deletes, in a parallel job. */
public final class Compaction {
    private Compaction() {}

    /**
     * Compacts the table, and returns once the new files are committed and indexed. Only files whose location passes
     * {@code wanted} are rewritten.
     */
    public static Compactor.Result run(TableLocation location, JobRunner jobs, Predicate<String> wanted) {
        RewritePlan plan = RewritePlan.of(
                location,
                location.load(),
                Map.of(),
                (files, table, targetBytes) -> FileGroups.forCompaction(
                        files.stream()
                                .filter(file -> wanted.test(file.file().location()))
                                .toList(),
                        table,
                        targetBytes));
        Compactor.Result result = plan.groups().isEmpty()
                ? Compactor.Result.NOTHING
                : CompactOperator.resultOf(MaintenanceJob.run(
                        jobs, "compact " + location.name(), plan.groups().size(), new CompactOperator(plan)));

        Table compacted = location.load();
        IndexDefinition.allIn(compacted.properties()).stream()
                .filter(index -> index.hasAllColumnsIn(compacted.schema()))
                .forEach(new IndexJobs(location, jobs)::refresh);
        return result;
    }
}
