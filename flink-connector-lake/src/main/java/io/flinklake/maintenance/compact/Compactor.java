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
import org.apache.flink.util.IOUtils;

/** Rewrites groups of files in a task, and commits them with their index segments. */
public final class Compactor implements AutoCloseable {
    /** Bounds the work that a failure loses, and the disk that uncommitted groups take. */
    private static final int MAX_PENDING_GROUPS = 100;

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

    private final RewritePlan plan;
    private final SortSpace space;
    private final Lock turn;
    private final List<RewriteResult> pending = new ArrayList<>();
    private Result done = Result.NOTHING;

    /** Creates a compactor that holds the given lock during each commit attempt. */
    public Compactor(RewritePlan plan, SortSpace space, Lock turn) {
        this.turn = turn;
        this.plan = plan;
        this.space = space;
    }

    public void rewrite(RewritePlan.Group group) throws IOException, InterruptedException {
        pending.add(RewriteResult.write(plan, group, space));
        if (pending.size() == MAX_PENDING_GROUPS || rows(pending) > MAX_PENDING_ROWS) {
            commit();
        }
    }

    /** Commits the pending groups, and returns the totals of all commits so far. */
    public Result commit() throws IOException, InterruptedException {
        if (pending.isEmpty()) {
            return done;
        }
        SegmentWriter.indexNewFiles(plan.location(), outputs(pending), space);
        List<RewriteResult> tried = List.copyOf(pending);
        pending.clear();
        try {
            List<RewriteResult> held = RewriteCommit.run(plan, tried, turn);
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
        } finally {
            IOUtils.closeAllQuietly(tried);
        }
    }

    /** Deletes the rewritten files that were never part of a commit attempt. */
    @Override
    public void close() {
        IOUtils.closeAllQuietly(pending);
        WrittenFile.discard(plan.location().io(), outputs(pending));
        pending.clear();
    }

    private static Set<String> inputs(List<RewriteResult> groups) {
        return groups.stream()
                .flatMap(group -> group.group().inputs().stream())
                .map(input -> input.file().path())
                .collect(Collectors.toCollection(HashSet::new));
    }

    private static List<WrittenFile> outputs(List<RewriteResult> groups) {
        return groups.stream().flatMap(group -> group.files().stream()).toList();
    }

    private static long rows(List<RewriteResult> groups) {
        return outputs(groups).stream()
                .mapToLong(file -> file.metrics().recordCount())
                .sum();
    }
}
