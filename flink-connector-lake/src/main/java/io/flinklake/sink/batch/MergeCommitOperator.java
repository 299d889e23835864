package io.flinklake.sink.batch;

import io.flinklake.commit.batch.StatementCommit;
import io.flinklake.commit.merge.ChangeSet;
import io.flinklake.commit.merge.PendingMerge;
import io.flinklake.commit.merge.TableMerger;
import io.flinklake.sink.IndexedKeySearch;
import io.flinklake.sink.KeyLookupOptions;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.rowlevel.RowChanges;
import io.flinklake.write.sort.SortSpace;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;

/** Collects the {@link ChangeSet}s of all writers of a statement, and commits them at the end of its input. */
@SuppressWarnings("NullAway.Init") // Flink calls open() first.
final class MergeCommitOperator extends AbstractStreamOperator<Void>
        implements OneInputStreamOperator<byte[], Void>, BoundedOneInput {
    private static final long serialVersionUID = 1L;

    private final WritePlan plan;
    private final KeyLookupOptions lookups;
    private final UUID planId = UUID.randomUUID();
    private transient List<ChangeSet> sets;

    MergeCommitOperator(WritePlan plan, KeyLookupOptions lookups) {
        this.plan = plan;
        this.lookups = lookups;
    }

    @Override
    public void open() throws Exception {
        super.open();
        sets = new ArrayList<>();
    }

    @Override
    public void processElement(StreamRecord<byte[]> record) throws IOException {
        ChangeSet set = ChangeSet.read(new DataInputDeserializer(record.getValue()));
        // An earlier attempt of this task may have deleted the files that the writer has merged.
        sets.add(taskAttempt() == 0 ? set : new ChangeSet(set.files(), null));
    }

    @Override
    public void endInput() throws IOException, InterruptedException {
        SortSpace space = new SortSpace(getContainingTask().getEnvironment(), 0);
        try (TableMerger merger =
                new TableMerger(plan, TableMerger.Settings.ofAllKeys(space, lookups.cacheBytes(), false))) {
            PendingMerge merge = new PendingMerge(plan, merger, sets, plan.suppliedIds(), MergeSink.into(plan));
            statement(merge).withKeyCache(lookups.cacheBytes()).runInAttempt(taskAttempt(), () -> {
                merge.deleteInput();
                merge.deleteOutput();
            });
            merge.deleteInput();
        }
    }

    private StatementCommit statement(PendingMerge merge) throws IOException {
        TableOperations operations = plan.location().operations();
        String statementId = getRuntimeContext().getJobInfo().getJobId() + "-" + planId;
        RowChanges changes = new RowChanges();
        if (MergeSink.into(plan) == TableMerger.Into.STORED_ROWS) {
            return new StatementCommit(plan, operations, statementId, List.of(), changes).merging(merge);
        }
        // The rows of an overwrite depend on no stored row, so they are committed as those of any other table.
        TableMetadata state = plan.startingState(operations.refresh());
        List<WrittenFile> files = merge.into(
                        new BaseTable(new StaticTableOperations(state, operations.io()), plan.table()))
                .files();
        changes.rowsWithSameKeys()
                .addAll(plan.validation()
                        .rowsWithSameKeys(files, new IndexedKeySearch(lookups.indexes()), lookups.cacheBytes()));
        return new StatementCommit(plan, operations, statementId, files, changes);
    }

    private int taskAttempt() {
        return getRuntimeContext().getTaskInfo().getAttemptNumber();
    }
}
