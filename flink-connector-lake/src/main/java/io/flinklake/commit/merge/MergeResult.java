package io.flinklake.commit.merge;

import io.flinklake.commit.tombstone.TombstoneWriter;
import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.TombstoneFile;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.WrittenFileSerializer;
import io.flinklake.write.rowlevel.FilePositions;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.types.StringValue;
import org.jspecify.annotations.Nullable;

/** What merging some changes into one state of the table has given. */
public final class MergeResult {
    /**
     * The state of the table that the changes were merged into.
     *
     * @param schema a {@link MergeSchema#id}
     * @param snapshotId null if the table had no rows
     * @param tombstones the files with deleted keys
     */
    record Basis(String schema, @Nullable Long snapshotId, List<TombstoneFile> tombstones) {}

    Basis basis;

    /** The data files with the rows that are new or have changed. */
    final List<WrittenFile> files = new ArrayList<>();

    /** Temporary files with the keys that were deleted. */
    final List<TombstoneFile> tombstones = new ArrayList<>();

    /** All stored rows that have the key of a change. */
    final FilePositions read = new FilePositions();

    /** Those of them that a new row replaces. */
    final FilePositions replaced = new FilePositions();

    /** Those of them that are deleted. */
    final FilePositions deleted = new FilePositions();

    /** The changes that were left out for the waterline, by their positions in the change files. */
    final FilePositions late = new FilePositions();

    /** The least time of an old or new row. The result holds as long as the waterline has not passed it. */
    long earliest = Long.MAX_VALUE;

    MergeResult(Basis basis) {
        this.basis = basis;
    }

    public List<WrittenFile> files() {
        return files;
    }

    public List<TombstoneFile> tombstones() {
        return tombstones;
    }

    public long lateChanges() {
        return late.files().stream()
                .mapToLong(path -> late.of(path).getLongCardinality())
                .sum();
    }

    void add(MergeResult other) {
        files.addAll(other.files);
        tombstones.addAll(other.tombstones);
        read.addAll(other.read);
        replaced.addAll(other.replaced);
        deleted.addAll(other.deleted);
        late.addAll(other.late);
        earliest = Math.min(earliest, other.earliest);
    }

    /** Deletes the result's files. No commit may have them. */
    void discard(TableLocation location) {
        WrittenFile.discard(location.io(), files);
        TombstoneWriter.discard(location, tombstones);
    }

    /** Serializes without a version, as no checkpoint holds a result. */
    void write(DataOutputView out) throws IOException {
        StringValue.writeString(basis.schema(), out);
        StringValue.writeString(
                basis.snapshotId() == null ? null : basis.snapshotId().toString(), out);
        StringValue.writeString(TombstoneFile.format(basis.tombstones()), out);
        WrittenFileSerializer.write(files, out);
        StringValue.writeString(TombstoneFile.format(tombstones), out);
        for (FilePositions positions : List.of(read, replaced, deleted, late)) {
            positions.write(out);
        }
        out.writeLong(earliest);
    }

    static MergeResult read(DataInputView in) throws IOException {
        String schema = StringValue.readString(in);
        String snapshotId = StringValue.readString(in);
        MergeResult result = new MergeResult(new Basis(
                schema,
                snapshotId == null ? null : Long.valueOf(snapshotId),
                TombstoneFile.parse(StringValue.readString(in))));
        result.files.addAll(WrittenFileSerializer.read(in));
        result.tombstones.addAll(TombstoneFile.parse(StringValue.readString(in)));
        for (FilePositions positions : List.of(result.read, result.replaced, result.deleted, result.late)) {
            positions.read(in);
        }
        result.earliest = in.readLong();
        return result;
    }
}
