package io.flinklake.sink.batch;

import io.flinklake.commit.batch.StatementCommit;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.rowlevel.RowChanges;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import org.apache.flink.api.connector.sink2.Committer;

/** Commits the results of all writers of a batch statement, which Flink hands over in one call. */
final class LakeCommitter implements Committer<WriteResult> {
    private final WritePlan plan;
    private final String statementId;
    private final int taskAttempt;
    private final long cacheBytes;

    LakeCommitter(WritePlan plan, String statementId, int taskAttempt, long cacheBytes) {
        this.cacheBytes = cacheBytes;
        this.plan = plan;
        this.statementId = statementId;
        this.taskAttempt = taskAttempt;
    }

    @Override
    public void commit(Collection<CommitRequest<WriteResult>> requests) throws IOException, InterruptedException {
        List<WrittenFile> files = requests.stream()
                .flatMap(request -> request.getCommittable().files().stream())
                .toList();
        RowChanges changes = new RowChanges();
        requests.forEach(request -> changes.add(request.getCommittable().changes()));
        new StatementCommit(plan, plan.location().operations(), statementId, files, changes)
                .withKeyCache(cacheBytes)
                .runInAttempt(
                        taskAttempt, () -> WrittenFile.discard(plan.location().io(), files));
    }

    @Override
    public void close() {}
}
