package io.flinklake.read;

import io.flinklake.index.IndexedScan;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.ScanTarget;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.file.FileTask;
import java.util.ArrayList;
import java.util.List;

/** Finds the splits of a bounded scan. */
public final class SplitPlanner {
    private SplitPlanner() {}

    /**
     * Divides files into splits, or replaces them by those of an index.
     *
     * @param files those that might pass the plan's filter and the runtime filter
     * @param runtimeFilter if it is not {@link Filter#all}, indexes are chosen anew
     */
    public static List<LakeSplit> splits(
            ScanTarget target,
            ScanPlan plan,
            List<FileTask> files,
            Filter runtimeFilter,
            int readers,
            ScanCounts counts) {
        List<IndexedScan.Unit> units =
                files.stream().<IndexedScan.Unit>map(IndexedScan.Plain::new).toList();
        if (target instanceof SnapshotScan table) {
            IndexedScan scan = new IndexedScan(
                    table,
                    plan.indexes(),
                    plan.columns(),
                    plan.withFilter(runtimeFilter).filter(),
                    plan.mayUseCoveringIndex(),
                    readers);
            units = (runtimeFilter.equals(Filter.all()) ? scan : scan.chosenAgain(files)).plan(files, false, counts);
        }
        List<LakeSplit> found = new ArrayList<>();
        for (IndexedScan.Unit unit : units) {
            if (unit instanceof IndexedScan.Plain plain) {
                FileTask carried = plain.file().withRowGroupStarts(List.of());
                plain.file().splits().forEach(range -> found.add(new LakeSplit(found.size(), carried, range, 0)));
            } else {
                ((IndexedScan.Covered) unit)
                        .splits()
                        .forEach(covering -> found.add(LakeSplit.of(found.size(), covering)));
            }
        }
        return found;
    }
}
