package io.flinklake.commit.merge;

import io.flinklake.write.WrittenFile;
import io.flinklake.write.WrittenFileSerializer;
import java.io.IOException;
import java.util.List;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.jspecify.annotations.Nullable;

/**
 * The change files of one writer. No other set of the same commit has any of their keys.
 *
 * @param merged the writer's own merge of them; null if it has left that to the committer
 */
public record ChangeSet(List<WrittenFile> files, @Nullable MergeResult merged) {
    public void write(DataOutputView out) throws IOException {
        WrittenFileSerializer.write(files, out);
        out.writeBoolean(merged != null);
        if (merged != null) {
            merged.write(out);
        }
    }

    public static ChangeSet read(DataInputView in) throws IOException {
        return new ChangeSet(WrittenFileSerializer.read(in), in.readBoolean() ? MergeResult.read(in) : null);
    }
}
