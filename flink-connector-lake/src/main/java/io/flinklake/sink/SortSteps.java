package io.flinklake.sink;

import io.flinklake.write.FileLayout;
import io.flinklake.write.RowKey;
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
        boolean ordersFiles = keyOrdersFiles(plan);
        return new SortSteps(
                new RowSorter.Spec(() -> primaryKey(layout, keyIds, ordersFiles), ties, plan.table()),
                ordersFiles ? null : forFiles);
    }

    /** Whether the sort by primary key also puts the rows in the order of their files. */
    public static boolean keyOrdersFiles(WritePlan plan) {
        return plan.partitions().singlePartition()
                && plan.layout().isSortedByJust(plan.validation().keyIds());
    }

    /** The key of the {@link #byKey} sort, by which a streaming sink also shuffles. */
    public static RowKey primaryKey(FileLayout layout, List<Integer> keyIds, boolean ordersFiles) {
        return ordersFiles ? layout.newSortKey() : layout.newKey(keyIds);
    }

    public int count() {
        return (byKey == null ? 0 : 1) + (forFiles == null ? 0 : 1);
    }
}
