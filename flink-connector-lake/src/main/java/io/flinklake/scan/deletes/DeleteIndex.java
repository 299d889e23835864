package io.flinklake.scan.deletes;

import io.flinklake.scan.file.IcebergFiles;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.util.ContentFileUtil;
import org.jspecify.annotations.Nullable;

/** The live delete files of one state of a table, and which of them apply to a data file by Iceberg's rules. */
public final class DeleteIndex {
    /** The scope of a delete file: the data files to which it can apply. */
    public sealed interface Reach {}

    public record OneFile(String path) implements Reach {}

    public record OnePartition(int specId, List<@Nullable Object> values) implements Reach {}

    public record WholeTable() implements Reach {}

    /** Identifies a delete file. It includes the offset, because several deletion vectors share one Puffin file. */
    public record Identity(String path, @Nullable Long offset, long sequenceNumber) {
        public static Identity of(DeleteFile file) {
            return new Identity(file.location(), file.contentOffset(), IcebergFiles.sequenceNumber(file));
        }
    }

    private final Map<Reach, Map<Identity, DeleteFile>> files = new HashMap<>();

    public static Reach reach(DeleteFile file, PartitionSpec spec) {
        String path = ContentFileUtil.referencedDataFileLocation(file);
        if (path != null) {
            return new OneFile(path);
        }
        return file.content() == FileContent.EQUALITY_DELETES && spec.isUnpartitioned()
                ? new WholeTable()
                : partition(file);
    }

    /** A file's partition. Its values are widened, as a column's type may be promoted between two manifest reads. */
    public static OnePartition partition(ContentFile<?> file) {
        List<@Nullable Object> values = new ArrayList<>();
        for (int i = 0; i < file.partition().size(); i++) {
            values.add(IcebergFiles.comparable(file.partition().get(i, Object.class)));
        }
        return new OnePartition(file.specId(), values);
    }

    public void add(DeleteFile file, PartitionSpec spec) {
        files.computeIfAbsent(reach(file, spec), any -> new LinkedHashMap<>()).put(Identity.of(file), file);
    }

    public void remove(DeleteFile file, PartitionSpec spec) {
        files.computeIfPresent(reach(file, spec), (reach, found) -> {
            found.remove(Identity.of(file));
            return found.isEmpty() ? null : found;
        });
    }

    public List<DeleteFile> applyingTo(DataFile data) {
        if (files.isEmpty()) {
            return List.of();
        }
        long written = IcebergFiles.sequenceNumber(data);
        List<DeleteFile> found = new ArrayList<>();
        for (Reach reach : List.of(new OneFile(data.location()), partition(data), new WholeTable())) {
            for (DeleteFile file : files.getOrDefault(reach, Map.of()).values()) {
                long deleted = IcebergFiles.sequenceNumber(file);
                if (file.content() == FileContent.EQUALITY_DELETES ? deleted > written : deleted >= written) {
                    found.add(file);
                }
            }
        }
        if (found.stream().anyMatch(ContentFileUtil::isDV)) {
            // A deletion vector supersedes all position delete files of its data file.
            found.removeIf(file -> file.content() == FileContent.POSITION_DELETES && !ContentFileUtil.isDV(file));
        }
        return found;
    }
}
