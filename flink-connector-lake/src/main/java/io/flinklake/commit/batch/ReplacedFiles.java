package io.flinklake.commit.batch;

import static java.util.Objects.requireNonNull;

import io.flinklake.scan.file.IcebergFiles;
import io.flinklake.write.CommitRefusedException;
import io.flinklake.write.FileLayout;
import io.flinklake.write.plan.OverwriteScope;
import io.flinklake.write.plan.WritePlan;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * Finds the data files that an overwrite removes. Iceberg's own partition overwrite sees only files of the current
 * spec, and would leave older rows of the same partitions in place.
 */
public final class ReplacedFiles {
    private final String table;
    private final List<PartitionFieldKey> dividers;
    private final Set<List<@Nullable Object>> partitions;

    /** Identifies a partition field across specs, by its source column and its transform. */
    private record PartitionFieldKey(int sourceId, String transform) {
        static PartitionFieldKey of(PartitionField field) {
            return new PartitionFieldKey(field.sourceId(), field.transform().toString());
        }
    }

    private ReplacedFiles(String table, List<PartitionField> fields, Set<List<@Nullable Object>> partitions) {
        this.table = table;
        this.dividers = fields.stream().map(PartitionFieldKey::of).toList();
        this.partitions = partitions;
    }

    static List<DataFile> find(WritePlan plan, List<DataFile> added, TableMetadata table, FileIO io) {
        if (plan.partitions().replacement() instanceof OverwriteScope.Nothing || table.currentSnapshot() == null) {
            return List.of();
        }
        return of(plan, table.spec(plan.layout().spec().specId()), added).findIn(table, io);
    }

    /** The files that a stream overwrites: all, or those of the partition that it names. It cannot know which partitions it will write. */
    public static List<DataFile> ofStream(WritePlan plan, TableMetadata table, FileIO io) {
        return plan.partitions().replacement() instanceof OverwriteScope.NamedPartition
                        || table.currentSnapshot() == null
                ? find(plan, List.of(), table, io)
                : new ReplacedFiles(plan.table(), List.of(), Set.of(List.of())).findIn(table, io);
    }

    private List<DataFile> findIn(TableMetadata state, FileIO io) {
        List<DataFile> replaced = new ArrayList<>();
        for (ManifestFile manifest : state.currentSnapshot().dataManifests(io)) {
            try (ManifestReader<DataFile> files = ManifestFiles.read(manifest, io, state.specsById())) {
                collect(files, state.spec(manifest.partitionSpecId()), replaced);
            } catch (IOException e) {
                throw new UncheckedIOException("Cannot read " + manifest.path(), e);
            }
        }
        return replaced;
    }

    /** Returns a test of whether a data or delete file might overlap a partition that the statement overwrites. */
    static Predicate<ContentFile<?>> mightOverlap(
            WritePlan plan, List<DataFile> added, Map<Integer, PartitionSpec> specs) {
        ReplacedFiles search =
                of(plan, requireNonNull(specs.get(plan.layout().spec().specId())), added);
        return file -> !specs.containsKey(file.specId())
                || search.mightOverlap(specs.get(file.specId())).test(file);
    }

    private static ReplacedFiles of(WritePlan plan, PartitionSpec spec, List<DataFile> added) {
        List<PartitionField> fields = FileLayout.liveFields(spec);
        OverwriteScope partitions = plan.partitions().replacement() instanceof OverwriteScope.AsRead read
                ? read.partitions()
                : plan.partitions().replacement();
        if (partitions instanceof OverwriteScope.NamedPartition named) {
            List<PartitionField> given = fields.stream()
                    .filter(field -> named.values().containsKey(field.fieldId()))
                    .toList();
            List<@Nullable Object> values = new ArrayList<>();
            given.forEach(
                    field -> values.add(IcebergFiles.comparable(named.values().get(field.fieldId()))));
            // Prefer the partition values of the written files. They are what Flink's cast produced, which our parsing
            // of the statement's text only approximates.
            return new ReplacedFiles(
                    plan.table(), given, added.isEmpty() ? Set.of(values) : tuples(added, spec, given));
        }
        return new ReplacedFiles(
                plan.table(), fields, fields.isEmpty() ? Set.of(List.of()) : tuples(added, spec, fields));
    }

    private static Set<List<@Nullable Object>> tuples(
            List<DataFile> files, PartitionSpec spec, List<PartitionField> fields) {
        List<Integer> positions = fields.stream().map(spec.fields()::indexOf).toList();
        return files.stream().map(file -> tuple(file, positions)).collect(Collectors.toSet());
    }

    /**
     * Returns a test of whether a data or delete file of this spec might overlap a replaced partition. It compares only
     * the partition fields that this spec has in common with the overwrite's.
     */
    private Predicate<ContentFile<?>> mightOverlap(PartitionSpec spec) {
        List<PartitionFieldKey> stored = dividers(spec);
        List<Integer> shared = IntStream.range(0, dividers.size())
                .filter(i -> stored.contains(dividers.get(i)))
                .boxed()
                .toList();
        List<Integer> positions =
                shared.stream().map(i -> stored.indexOf(dividers.get(i))).toList();
        Set<List<@Nullable Object>> wanted = partitions.stream()
                .map(partition -> shared.stream().map(partition::get).toList())
                .collect(Collectors.toSet());
        return file -> wanted.contains(tuple(file, positions));
    }

    /**
     * Adds the files that lie in a replaced partition to {@code replaced}. Refuses the overwrite if a file of a coarser
     * spec may lie there only in part.
     */
    private void collect(Iterable<DataFile> files, PartitionSpec spec, List<DataFile> replaced) {
        Predicate<ContentFile<?>> mightOverlap = mightOverlap(spec);
        boolean isCoarser = !dividers(spec).containsAll(dividers);
        for (DataFile file : files) {
            if (!mightOverlap.test(file)) {
                continue;
            }
            if (isCoarser) {
                throw new CommitRefusedException(("Cannot overwrite partitions of table %s: %s was written under an"
                                + " earlier partitioning, and may hold rows both of those partitions and of others."
                                + " First call the procedure 'compact', which rewrites old files under the current partitioning.")
                        .formatted(table, file.location()));
            }
            replaced.add(file.copyWithoutStats());
        }
    }

    private static List<PartitionFieldKey> dividers(PartitionSpec spec) {
        return spec.fields().stream().map(PartitionFieldKey::of).toList();
    }

    private static List<@Nullable Object> tuple(ContentFile<?> file, List<Integer> positions) {
        List<@Nullable Object> values = new ArrayList<>();
        positions.forEach(
                position -> values.add(IcebergFiles.comparable(file.partition().get(position, Object.class))));
        return values;
    }
}
