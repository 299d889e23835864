package io.flinklake.sink.merge;

import io.flinklake.commit.merge.MergeResult;
import io.flinklake.commit.merge.TableMerger;
import io.flinklake.index.SegmentWriter;
import io.flinklake.sink.SortSteps;
import io.flinklake.write.FileLayout;
import io.flinklake.write.TableWriter;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.merge.ChangeFormat;
import io.flinklake.write.merge.MergeOptions;
import io.flinklake.write.merge.MergeRules;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.sort.RowSorter;
import io.flinklake.write.sort.SortSpace;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.ExceptionUtils;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.exceptions.NotFoundException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sorts one subtask's changes by key into change files, and merges those into the newest state of the table. */
public final class ChangeWriter implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ChangeWriter.class);

    /** A merge fails if a concurrent commit deletes a file that it needs. It is then tried on a newer state. */
    private static final int ATTEMPTS = 3;

    private final WritePlan plan;
    private final RowSorter byKey;
    private final TableWriter files;
    private final TableMerger merger;
    private final TableOperations operations;
    private final SortSpace space;
    private final boolean inFileOrder;

    public ChangeWriter(WritePlan plan, RowType rowType, TableMerger.Settings settings, MetricGroup metrics) {
        this.plan = plan;
        this.space = settings.space();
        FileLayout layout = plan.layout();
        List<Integer> keyIds = plan.validation().keyIds();
        MergeRules rules = new MergeOptions(layout.properties()).bind(plan.table(), plan.schema(), keyIds);
        // Where columns are merged, an older change can still count. So the changes of a key are applied in order of
        // version.
        boolean byVersion = rules.engine().mergesColumns() && !rules.sequence().isEmpty();
        boolean ordersFiles = !byVersion && SortSteps.keyOrdersFiles(plan);
        List<Integer> order = Stream.concat(keyIds.stream(), byVersion ? rules.sequence().stream() : Stream.empty())
                .toList();
        this.inFileOrder = layout.spec().isUnpartitioned()
                && (ordersFiles || layout.order().isUnsorted());
        this.byKey = new RowSorter(
                RowSorter.Spec.by(() -> SortSteps.primaryKey(layout, order, ordersFiles)), rowType, space);
        this.files = plan.newWriter(
                ChangeFormat.layout(layout, rowType.getFieldCount(), keyIds),
                plan.location().path() + "/" + ChangeFormat.FOLDER);
        this.merger = new TableMerger(plan, settings);
        this.operations = plan.location().operations();
        metrics.gauge("keyCacheBytes", merger::cachedBytes);
    }

    public void add(RowData change) throws IOException {
        byKey.add(change);
    }

    /** Writes the changes since the last call, and returns their files. The caller then owns those. */
    public List<WrittenFile> flush() throws IOException, InterruptedException {
        byKey.drain(change -> files.write(ChangeFormat.withKind(change)));
        return files.complete();
    }

    /**
     * Merges change files, which saves the committer most of its work. Returns null if files of the table keep
     * going missing. The committer then merges the changes, and fails if the fault persists.
     *
     * @param tag what the names of the data files end with
     * @throws CommitRefusedException if the merge engine refuses a change
     */
    public @Nullable MergeResult merge(List<WrittenFile> changes, TableMerger.Into into, String tag)
            throws IOException, InterruptedException {
        for (int attempt = 1; ; attempt++) {
            try {
                TableMetadata state = plan.startingState(operations.refresh());
                plan.checkMergeOptions(state);
                MergeResult result = merger.merge(
                        new BaseTable(new StaticTableOperations(state, operations.io()), plan.table()),
                        changes,
                        into,
                        inFileOrder,
                        tag);
                SegmentWriter.indexNewFiles(plan.location(), () -> operations, result.files(), space);
                return result;
            } catch (RuntimeException e) {
                if (ExceptionUtils.findThrowable(e, NotFoundException.class).isEmpty()) {
                    throw e;
                } else if (attempt == ATTEMPTS) {
                    LOG.warn("A writer of table {} leaves the merge of its changes to the committer.", plan.table(), e);
                    return null;
                }
            }
        }
    }

    @Override
    public void close() {
        try (merger;
                files) {
            byKey.close();
        }
    }
}
