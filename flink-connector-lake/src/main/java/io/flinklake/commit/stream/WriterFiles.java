package io.flinklake.commit.stream;

import io.flinklake.commit.merge.ChangeSet;
import io.flinklake.commit.merge.MergeResult;
import io.flinklake.write.WrittenFile;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The files that one writer adds to a pending commit.
 *
 * @param search what the writer has found out about their keys; null if it has not looked them up
 * @param merged the writer's merge of them, if they are change files and it has made one
 */
public record WriterFiles(
        List<WrittenFile> files,
        List<WrittenFile> deletedKeys,
        @Nullable WriterSearch search,
        @Nullable MergeResult merged) {
    public WriterFiles(List<WrittenFile> files, List<WrittenFile> deletedKeys, @Nullable WriterSearch search) {
        this(files, deletedKeys, search, null);
    }

    /** All files of a commit, as if they came from one writer that has not looked up their keys. */
    public static List<WriterFiles> of(PendingCommit commit) {
        return List.of(new WriterFiles(commit.files(), commit.deletedKeys(), null));
    }

    public ChangeSet changes() {
        return new ChangeSet(files, merged);
    }
}
