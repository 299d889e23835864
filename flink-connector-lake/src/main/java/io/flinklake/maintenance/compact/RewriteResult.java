package io.flinklake.maintenance.compact;

import io.flinklake.commit.RowMoves;
import io.flinklake.io.UncommittedFiles;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.rowlevel.FilePositions;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.io.FileIO;

/**
 * The uncommitted new files of one group.
 *
 * @param origins a temporary file that tells where each new row came from: see {@link RowMoves}
 */
record RewriteResult(RewritePlan.Group group, List<WrittenFile> files, String origins) {
    /** Replaces the positions that lie in the group's inputs by those of the same rows in its new files. */
    void move(FileIO io, FilePositions rows) throws IOException {
        try (InputStream in = io.newInputFile(origins).newStream()) {
            moves(io).apply(in, rows);
        }
    }

    void appendTo(FileIO io, DataOutputStream sidecar) throws IOException {
        try (InputStream in = io.newInputFile(origins).newStream()) {
            moves(io).appendTo(sidecar, in);
        }
    }

    /** Whether all that the rewrite wrote is still there. Orphan removal may have deleted some of it. */
    boolean isIntact(FileIO io) {
        return written().allMatch(file -> io.newInputFile(file).exists());
    }

    /** Deletes all that the rewrite wrote. Call it only if the group was never part of a commit attempt. */
    void discard(FileIO io) {
        UncommittedFiles.delete(io, written().toList());
    }

    private Stream<String> written() {
        return Stream.concat(files.stream().map(WrittenFile::location), Stream.of(origins));
    }

    private RowMoves moves(FileIO io) {
        return new RowMoves(
                group.paths(),
                files.stream().map(WrittenFile::location).toList(),
                files.stream().map(file -> file.metrics().recordCount()).toList(),
                io.newInputFile(origins).getLength());
    }
}
