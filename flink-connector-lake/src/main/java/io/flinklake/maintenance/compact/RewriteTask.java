package io.flinklake.maintenance.compact;

import io.flinklake.index.SegmentWriter;
import io.flinklake.write.WrittenFileSerializer;
import io.flinklake.write.sort.SortSpace;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.UUID;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.util.SerializedThrowable;
import org.apache.iceberg.io.FileIO;

/** Some groups of a compaction, which any subtask can rewrite. The subtask that planned them commits the outcome. */
public record RewriteTask(UUID id, RewritePlan plan) implements Serializable {
    /** A task ends at one of these sizes, which keeps it and its outcome well within one of Flink's messages. */
    private static final int MOST_GROUPS = 50;

    private static final int ENOUGH_FILES = 500;

    /** A group of this size is worth a subtask's time by itself. */
    private static final long ENOUGH_BYTES = 8 << 20;

    /**
     * What a task has written.
     *
     * @param groups one entry for each group, in order. It is empty if the subtask gave the task up
     */
    public record Outcome(UUID task, List<Rewritten> groups) implements Serializable {
        List<RewriteResult> results(RewriteTask of) throws IOException {
            List<RewriteResult> results = new ArrayList<>();
            for (int i = 0; i < groups.size(); i++) {
                if (groups.get(i) instanceof Written written) {
                    results.add(written.asResult(of.plan().groups().get(i)));
                }
            }
            return results;
        }

        List<Compactor.Failure> failures(RewriteTask of) {
            List<Compactor.Failure> failures = new ArrayList<>();
            for (int i = 0; i < groups.size(); i++) {
                if (groups.get(i) instanceof Failed failed) {
                    failures.add(new Compactor.Failure(of.plan().groups().get(i), failed.cause()));
                }
            }
            return failures;
        }

        /** Deletes the written files, if nobody waits for this outcome any more. */
        public void discard(FileIO io) throws IOException {
            for (Rewritten group : groups) {
                if (group instanceof Written written) {
                    written.asResult(new RewritePlan.Group(false, List.of())).discard(io);
                }
            }
        }
    }

    /** What became of one group. */
    public sealed interface Rewritten extends Serializable {}

    @SuppressWarnings("ArrayRecordComponent") // Outcomes are never compared.
    private record Written(byte[] files, String origins) implements Rewritten {
        static Written of(RewriteResult result) throws IOException {
            DataOutputSerializer out = new DataOutputSerializer(1024);
            WrittenFileSerializer.write(result.files(), out);
            return new Written(out.getCopyOfBuffer(), result.origins());
        }

        RewriteResult asResult(RewritePlan.Group group) throws IOException {
            return new RewriteResult(group, WrittenFileSerializer.read(new DataInputDeserializer(files)), origins);
        }
    }

    private record Failed(SerializedThrowable cause) implements Rewritten {}

    /** Cuts a plan into tasks, so that each of some subtasks gets a few. */
    public static List<RewriteTask> split(RewritePlan plan, int subtasks) {
        int share = Math.min(MOST_GROUPS, Math.max(1, plan.groups().size() / (2 * subtasks)));
        List<RewriteTask> tasks = new ArrayList<>();
        List<RewritePlan.Group> groups = new ArrayList<>();
        for (Iterator<RewritePlan.Group> each = plan.groups().iterator(); each.hasNext(); ) {
            groups.add(each.next());
            if (!each.hasNext()
                    || groups.size() == share
                    || groups.stream().mapToInt(group -> group.inputs().size()).sum() >= ENOUGH_FILES
                    || groups.stream().mapToLong(RewritePlan.Group::bytes).sum() >= ENOUGH_BYTES) {
                tasks.add(new RewriteTask(UUID.randomUUID(), plan.withGroups(groups)));
                groups.clear();
            }
        }
        return tasks;
    }

    /** Rewrites the groups, and indexes their new files. */
    public Outcome run(SortSpace space) throws InterruptedException {
        List<RewriteResult> results = new ArrayList<>();
        List<Rewritten> groups = new ArrayList<>();
        try {
            for (RewritePlan.Group group : plan.groups()) {
                try {
                    RewriteResult result = GroupRewriter.rewrite(plan, group, space);
                    results.add(result);
                    groups.add(Written.of(result));
                } catch (IOException | RuntimeException e) {
                    groups.add(new Failed(new SerializedThrowable(e)));
                }
            }
            SegmentWriter.indexNewFiles(plan.location(), Compactor.outputs(results), space);
            return new Outcome(id, groups);
        } catch (InterruptedException e) {
            results.forEach(result -> result.discard(plan.location().io()));
            throw e;
        }
    }
}
