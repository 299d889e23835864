package io.flinklake.maintenance.compact;

import static java.util.Objects.requireNonNull;

import io.flinklake.scan.file.IcebergFiles;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.BinPacking;
import org.apache.iceberg.util.ContentFileUtil;
import org.apache.iceberg.util.StructLikeWrapper;

/**
 * Chooses the groups of files that a compaction rewrites together. Files are packed in order of age, so that a group's
 * files are of similar age. A group either lies in one partition of the current spec, or has only files of earlier
 * specs.
 */
public final class FileGroups {
    /**
     * A streaming sink compacts once a size tier has this many files. Tiers differ in size by the same factor, so a row
     * is rewritten once per tier.
     */
    public static final int FAN_IN = 10;

    private static final long SMALLEST_TIER_ROWS = 10_000;
    private static final int OUTLIER_FACTOR = 4;
    private static final long SINK_GROUP_BYTES = 128 << 20;

    private FileGroups() {}

    /**
     * Groups the files for a full compaction: every file that is small, has deletes, or lacks the table's current
     * partitioning or sort order.
     */
    public static List<List<FileScanTask>> forCompaction(
            Collection<FileScanTask> files, TableMetadata table, long targetBytes) {
        Predicate<FileScanTask> mustChange = file -> !file.deletes().isEmpty()
                || file.spec().specId() != table.defaultSpecId()
                || (table.sortOrder().isSorted()
                        && !Objects.equals(file.file().sortOrderId(), table.defaultSortOrderId()));
        Map<Boolean, List<List<FileScanTask>>> partitions = byPartition(
                        files.stream().filter(mustChange.or(file -> file.length() < targetBytes / 4 * 3)))
                .collect(Collectors.partitioningBy(
                        partition -> partition.get(0).spec().specId() == table.defaultSpecId()));
        List<FileScanTask> earlier = requireNonNull(partitions.get(false)).stream()
                .flatMap(List::stream)
                .toList();
        return Stream.concat(requireNonNull(partitions.get(true)).stream(), Stream.of(earlier))
                .flatMap(partition -> pack(partition, targetBytes))
                .filter(group -> group.size() > 1 || mustChange.test(group.get(0)))
                .toList();
    }

    /**
     * Groups the files for a streaming sink's background compaction. It takes only size tiers with enough small files,
     * and files whose rows are mostly deleted.
     */
    public static List<List<FileScanTask>> forStreamingSink(Collection<FileScanTask> files, long targetBytes) {
        long most = Math.min(targetBytes, SINK_GROUP_BYTES);
        Map<Boolean, List<FileScanTask>> wasted = files.stream()
                .collect(Collectors.partitioningBy(file ->
                        file.file().recordCount() - liveRows(file) > Math.max(SMALLEST_TIER_ROWS, liveRows(file))));
        Stream<List<FileScanTask>> piles = byPartition(
                        requireNonNull(wasted.get(false)).stream().filter(file -> liveBytes(file) < most / 4))
                .flatMap(partition -> partition.stream()
                        .collect(Collectors.groupingBy(FileGroups::tier, TreeMap::new, Collectors.toList()))
                        .values()
                        .stream())
                .map(FileGroups::withoutOutlier)
                .filter(pile -> pile.size() >= FAN_IN)
                .flatMap(pile -> pack(pile, most))
                .filter(group -> group.size() > 1);
        return Stream.concat(
                        piles,
                        byPartition(requireNonNull(wasted.get(true)).stream())
                                .flatMap(partition -> pack(partition, most)))
                .toList();
    }

    /**
     * Leaves a file out of the smallest tier if it dwarfs all the others together. Otherwise a table of many small
     * partitions would be rewritten whole every few commits.
     */
    private static List<FileScanTask> withoutOutlier(List<FileScanTask> pile) {
        long rows = pile.stream().mapToLong(FileGroups::liveRows).sum();
        return pile.stream()
                .filter(file -> liveRows(file)
                        < Math.max(SMALLEST_TIER_ROWS / FAN_IN, OUTLIER_FACTOR * (rows - liveRows(file))))
                .toList();
    }

    private static Stream<List<FileScanTask>> byPartition(Stream<FileScanTask> files) {
        Map<List<Object>, List<FileScanTask>> partitions = new LinkedHashMap<>();
        Map<Integer, StructLikeWrapper> tuples = new HashMap<>();
        files.filter(file -> file.file().format() == FileFormat.PARQUET)
                .sorted(Comparator.comparingLong((FileScanTask file) -> IcebergFiles.sequenceNumber(file.file()))
                        .thenComparing(file -> file.file().location()))
                .forEach(file -> {
                    PartitionSpec spec = file.spec();
                    StructLikeWrapper tuple = tuples.computeIfAbsent(
                            spec.specId(), any -> StructLikeWrapper.forType(spec.partitionType()));
                    partitions
                            .computeIfAbsent(
                                    List.of(
                                            spec.specId(),
                                            tuple.copyFor(file.file().partition())),
                                    any -> new ArrayList<>())
                            .add(file);
                });
        return partitions.values().stream();
    }

    private static Stream<List<FileScanTask>> pack(List<FileScanTask> files, long targetBytes) {
        return new BinPacking.ListPacker<FileScanTask>(targetBytes, 1, false)
                .pack(files, FileGroups::liveBytes).stream();
    }

    private static int tier(FileScanTask file) {
        int tier = 0;
        for (long rows = liveRows(file); rows >= SMALLEST_TIER_ROWS; rows /= FAN_IN) {
            tier++;
        }
        return tier;
    }

    /**
     * Estimates a file's live rows. It ignores delete files that apply to several data files, because those would have
     * to be read.
     */
    private static long liveRows(FileScanTask file) {
        long deleted = file.deletes().stream()
                .filter(ContentFileUtil::isFileScoped)
                .mapToLong(DeleteFile::recordCount)
                .sum();
        return Math.max(0, file.file().recordCount() - deleted);
    }

    private static long liveBytes(FileScanTask file) {
        return (long) ((double) file.length()
                * liveRows(file)
                / Math.max(1, file.file().recordCount()));
    }
}
