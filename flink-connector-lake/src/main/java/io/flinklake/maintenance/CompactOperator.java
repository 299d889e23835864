package io.flinklake.maintenance;

import io.flinklake.maintenance.compact.Compactor;
import io.flinklake.maintenance.compact.RewritePlan;
import io.flinklake.write.sort.SortSpace;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.accumulators.ListAccumulator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.runtime.operators.TableStreamOperator;
import org.apache.flink.util.IOUtils;

/**
 * Rewrites one group of files for each input record, which is the group's number. Each subtask commits its own groups.
 */
@SuppressWarnings("NullAway.Init") // Flink calls open() first.
final class CompactOperator extends TableStreamOperator<Void>
        implements OneInputStreamOperator<Long, Void>, BoundedOneInput {
    private static final long serialVersionUID = 1L;

    /**
     * The names of the accumulators. They hold plain numbers, because in some deployments Flink's client cannot load
     * our classes from a job's result.
     */
    private static final List<String> COUNTS = List.of("removed-files", "added-files", "rows", "skipped-files");

    private static final String FAILURES = "failures";

    private final RewritePlan plan;
    private transient Compactor compactor;

    CompactOperator(RewritePlan plan) {
        this.plan = plan;
    }

    /** Returns what the job did, or fails if it could not rewrite some groups. */
    static Compactor.Result resultOf(JobExecutionResult job) {
        List<String> failures = job.getAccumulatorResult(FAILURES);
        if (!failures.isEmpty()) {
            throw new TableException(
                    "Cannot compact %s of the table's groups of files; the others were committed. The first failure: %s"
                            .formatted(failures.size(), failures.get(0)));
        }
        long[] counts =
                COUNTS.stream().mapToLong(job::<Long>getAccumulatorResult).toArray();
        return new Compactor.Result(counts[0], counts[1], counts[2], counts[3]);
    }

    @Override
    public void open() throws Exception {
        super.open();
        compactor = new Compactor(
                plan, new SortSpace(getContainingTask().getEnvironment(), computeMemorySize()), new ReentrantLock());
    }

    @Override
    public void processElement(StreamRecord<Long> number) throws IOException, InterruptedException {
        RewritePlan.Group group = plan.groups().get(Math.toIntExact(number.getValue()));
        LOG.info(
                "Compacting group {} of {} in {}, with {} files",
                number.getValue() + 1,
                plan.groups().size(),
                plan.location(),
                group.inputs().size());
        compactor.rewrite(group);
    }

    @Override
    public void endInput() throws IOException, InterruptedException {
        Compactor.Result result = compactor.commit();
        long[] counts = {result.removedFiles(), result.addedFiles(), result.rows(), result.skippedFiles()};
        for (int i = 0; i < counts.length; i++) {
            getRuntimeContext().getLongCounter(COUNTS.get(i)).add(counts[i]);
        }
        // Failing here would cancel the other subtasks before they have committed their groups.
        ListAccumulator<String> failures = new ListAccumulator<>();
        for (Compactor.Failure failure : compactor.failures()) {
            LOG.warn("Cannot compact the files {}", failure.group().paths(), failure.cause());
            failures.add(failure.cause().toString());
        }
        getRuntimeContext().addAccumulator(FAILURES, failures);
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(super::close, compactor);
    }
}
