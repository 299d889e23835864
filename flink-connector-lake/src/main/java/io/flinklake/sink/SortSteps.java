package io.flinklake.sink;

import io.flinklake.write.FileLayout;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.sort.RowSorter;
import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The sorts that rows go through before they are written.
 *
 * @param byKey the sort that leaves one row for each primary key; null if the statement writes no new keys
 * @param forFiles the sort by partition and sort order; null if the rows already arrive in that order
 */
public record SortSteps(RowSorter.@Nullable Spec byKey, RowSorter.@Nullable Spec forFiles) implements Serializable {
    public static SortSteps of(WritePlan plan) {
        FileLayout layout = plan.layout();
        List<Integer> keyIds = plan.validation().keyIds();
        RowSorter.Spec forFiles = plan.needsSort() ? RowSorter.Spec.by(layout::newSortKey) : null;
        if (keyIds.isEmpty()) {
            return new SortSteps(null, forFiles);
        }
        RowSorter.Ties ties = plan.validation().replacesByKey() ? RowSorter.Ties.KEEP_LAST : RowSorter.Ties.REFUSE;
        return plan.partitions().singlePartition() && layout.isSortedByJust(keyIds)
                ? new SortSteps(new RowSorter.Spec(layout::newSortKey, ties, plan.table()), null)
                : new SortSteps(new RowSorter.Spec(() -> layout.newKey(keyIds), ties, plan.table()), forFiles);
    }

    public int count() {
        return (byKey == null ? 0 : 1) + (forFiles == null ? 0 : 1);
    }
}
