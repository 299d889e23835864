package io.flinklake.maintenance.compact;

import io.flinklake.index.IndexRefresh;
import io.flinklake.index.SegmentWriter;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.sort.SortSpace;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.stream.Collectors;

/** Collects rewritten groups of files, and commits them in batches. A group that fails holds up no other. */
public final class Compactor implements AutoCloseable {

    /** Bounds the work that a failure loses, and the disk that uncommitted groups take. */
    private static final int MAX_PENDING_GROUPS = 100;

    /** Tiny groups wait for more, because each commit may rewrite all manifests while the sink's commits wait. */
    private static final int MAX_PENDING_TINY_GROUPS = 2000;

    private static final long TINY_GROUP_ROWS = 10_000;
    private static final long MAX_PENDING_ROWS = 50_000_000;

    /**
     * What a compaction did.
     *
     * @param skippedFiles the input files that were not replaced, because of a concurrent commit
     */
    public record Result(long removedFiles, long addedFiles, long rows, long skippedFiles) implements Serializable {
        public static final Result NOTHING = new Result(0, 0, 0, 0);

        public Result plus(Result other) {
            return new Result(
                    removedFiles + other.removedFiles,
                    addedFiles + other.addedFiles,
                    rows + other.rows,
                    skippedFiles + other.skippedFiles);
        }
    }

    /** A group that could not be rewritten. */
    public record Failure(RewritePlan.Group group, Exception cause) {}

    private final RewritePlan plan;
    private final SortSpace space;
    private final Lock commitLock;
    private final List<RewriteResult> pending = new ArrayList<>();
    private final List<RewriteResult> unindexed = new ArrayList<>();
    private final List<Failure> failures = new ArrayList<>();
    private long pendingRows;
    private Result done = Result.NOTHING;

    /** Creates a compactor that holds the given lock during each commit attempt. */
    public Compactor(RewritePlan plan, SortSpace space, Lock commitLock) {
        this.commitLock = commitLock;
        this.plan = plan;
        this.space = space;
    }

    /** Rewrites a group on this thread. If that fails, the group is listed in {@link #failures}. */
    public void rewrite(RewritePlan.Group group) throws IOException, InterruptedException {
        RewriteResult result;
        try {
            result = GroupRewriter.rewrite(plan, group, space);
        } catch (IOException | RuntimeException e) {
            failures.add(new Failure(group, e));
            return;
        }
        unindexed.add(result);
        add(List.of(result));
    }

    /** Takes over the groups that another subtask has rewritten, and the failures that it had. */
    public void accept(RewriteTask task, RewriteTask.Outcome outcome) throws IOException, InterruptedException {
        failures.addAll(outcome.failures(task));
        add(outcome.results(task));
    }

    public List<Failure> failures() {
        return failures;
    }

    /** Commits the pending groups, and returns the totals of all commits so far. */
    public Result commit() throws IOException, InterruptedException {
        if (pending.isEmpty()) {
            return done;
        }
        SegmentWriter.indexNewFiles(plan.location(), outputs(unindexed), space);
        List<RewriteResult> tried = List.copyOf(pending);
        pending.clear();
        pendingRows = 0;
        unindexed.clear();
        List<RewriteResult> held = RewriteCommit.run(plan, tried, commitLock);
        Set<String> gone = inputs(held);
        done = done.plus(new Result(
                gone.size(),
                outputs(held).size(),
                rows(held),
                (long) inputs(tried).size() - gone.size()));
        outputs(tried.stream().filter(group -> !held.contains(group)).toList())
                .forEach(file -> gone.add(file.location()));
        IndexRefresh.removeSegmentsOf(plan.location(), gone);
        return done;
    }

    /** Deletes the rewritten files that were never part of a commit attempt. */
    @Override
    public void close() {
        pending.forEach(group -> group.discard(plan.location().io()));
        pending.clear();
    }

    private void add(List<RewriteResult> groups) throws IOException, InterruptedException {
        pending.addAll(groups);
        pendingRows += rows(groups);
        boolean tiny = pendingRows < TINY_GROUP_ROWS * pending.size();
        if (pending.size() >= (tiny ? MAX_PENDING_TINY_GROUPS : MAX_PENDING_GROUPS) || pendingRows > MAX_PENDING_ROWS) {
            commit();
        }
    }

    private static Set<String> inputs(List<RewriteResult> groups) {
        return groups.stream()
                .flatMap(group -> group.group().paths().stream())
                .collect(Collectors.toCollection(HashSet::new));
    }

    static List<WrittenFile> outputs(List<RewriteResult> groups) {
        return groups.stream().flatMap(group -> group.files().stream()).toList();
    }

    private static long rows(List<RewriteResult> groups) {
        return outputs(groups).stream()
                .mapToLong(file -> file.metrics().recordCount())
                .sum();
    }
}
