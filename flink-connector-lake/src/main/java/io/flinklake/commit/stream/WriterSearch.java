package io.flinklake.commit.stream;

import io.flinklake.write.rowlevel.RowChanges;
import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.jspecify.annotations.Nullable;

/**
 * The result of one writer's lookup of its own keys. It only saves the committer work, and so is not part of its state.
 *
 * @param snapshotId a snapshot whose files have all been searched; null if the table had none
 * @param alsoSearched earlier files of the same writer that have been searched, although the snapshot lacks them
 * @param share the keys that the writer is responsible for
 * @param rows the rows that it found, deleted ones included
 */
public record WriterSearch(@Nullable Long snapshotId, Set<String> alsoSearched, KeyShare share, RowChanges rows) {
    /** Whether a file that the snapshot lacks may hold further rows with the writer's keys. */
    boolean missed(String path) {
        return !alsoSearched.contains(path) && !share.isOfOtherWriter(path);
    }

    public void write(DataOutputView out) throws IOException {
        out.writeBoolean(snapshotId != null);
        out.writeLong(snapshotId == null ? 0 : snapshotId);
        out.writeInt(alsoSearched.size());
        for (String path : alsoSearched) {
            out.writeUTF(path);
        }
        out.writeUTF(share.group());
        out.writeInt(share.writer());
        byte[] found = rows.toBytes();
        out.writeInt(found.length);
        out.write(found);
    }

    public static WriterSearch read(DataInputView in) throws IOException {
        boolean hasSnapshot = in.readBoolean();
        long snapshotId = in.readLong();
        Set<String> paths = new HashSet<>();
        for (int left = in.readInt(); left > 0; left--) {
            paths.add(in.readUTF());
        }
        KeyShare share = new KeyShare(in.readUTF(), in.readInt());
        byte[] found = new byte[in.readInt()];
        in.readFully(found);
        return new WriterSearch(hasSnapshot ? snapshotId : null, paths, share, RowChanges.fromBytes(found));
    }
}
