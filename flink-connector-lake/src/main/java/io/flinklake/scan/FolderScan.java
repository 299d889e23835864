package io.flinklake.scan;

import static java.util.Objects.requireNonNull;

import io.flinklake.io.InputFileSource;
import io.flinklake.metastore.TableLocation;
import io.flinklake.parquet.ParquetFile;
import io.flinklake.parquet.ReadOptions;
import io.flinklake.parquet.column.Field;
import io.flinklake.parquet.convert.TimeOptions;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.MatchResult;
import io.flinklake.predicate.ZoneMap;
import io.flinklake.scan.file.FileTask;
import io.flinklake.scan.folder.FolderListing;
import io.flinklake.scan.folder.HivePartitions;
import io.flinklake.schema.DeclaredTable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.flink.table.api.ValidationException;

/** One Parquet file, or a folder of them with Hive-style partitions. Columns are matched by name. */
public record FolderScan(TableLocation location, Field table, TimeOptions times) implements ScanTarget {
    /** A file below this size is one split, so planning need not read its footer. */
    private static final long SPLIT_FILES_FROM = 4 << 20;

    private static final int SAMPLED_FILES = 8;

    static FolderScan open(TableLocation location, DeclaredTable declared, TimeTravel travel, TimeOptions times) {
        if (!travel.equals(TimeTravel.NOW)) {
            throw new ValidationException("Invalid option '%s' for %s: plain Parquet has no history. Leave it out."
                    .formatted(travel.option(), location));
        }
        FolderScan target = new FolderScan(location, Field.named(declared.name(), declared.rowType()), times);
        target.checkColumns();
        return target;
    }

    @Override
    public Field table(FileTask file) {
        return HivePartitions.apply(table, location.path(), file.path());
    }

    @Override
    public List<FileTask> plan(Filter filter, ScanCounts counts) {
        List<FileTask> tasks = new ArrayList<>();
        for (FileTask file : FolderListing.of(location.io(), location.path())) {
            if (!mightMatch(file, filter)) {
                counts.add(ScanCounts.Kind.FILES_SKIPPED, 1);
                counts.add(ScanCounts.Kind.BYTES_SKIPPED, file.length());
            } else if (file.length() < SPLIT_FILES_FROM) {
                tasks.add(file);
            } else {
                List<Long> starts = inspect(
                        file,
                        parquet -> parquet.rowGroupStarts().stream().sorted().toList());
                tasks.add(file.withRowGroupStarts(starts));
            }
        }
        return tasks;
    }

    @Override
    public Sample sample(Filter filter, List<ColumnRef> columns) {
        List<FileTask> files = FolderListing.of(location.io(), location.path()).stream()
                .filter(file -> mightMatch(file, filter))
                .toList();
        int step = Math.max(1, (files.size() + SAMPLED_FILES - 1) / SAMPLED_FILES);
        List<ZoneMap> zones = new ArrayList<>();
        long sampledBytes = 0;
        for (int i = 0; i < files.size(); i += step) {
            FileTask file = files.get(i);
            zones.addAll(inspect(file, parquet -> parquet.zoneMaps(table(file), columns)));
            sampledBytes += file.length();
        }
        return new Sample(
                zones,
                step == 1 ? 1 : files.stream().mapToLong(FileTask::length).sum() / (double) sampledBytes);
    }

    private boolean mightMatch(FileTask file, Filter filter) {
        Field partitioned = table(file);
        Filter left = filter.residual(in -> {
            Field field = partitioned.at(in.column().path());
            return field.isConstant() ? MatchResult.of(in.matches(field.fallback())) : MatchResult.MIGHT_MATCH;
        });
        return !left.equals(Filter.none());
    }

    /**
     * Checks that each declared column exists in some file, and opens files only until all have been found. After the
     * first file it goes through the names in reverse, since added columns are likely to be in the newest files.
     */
    private void checkColumns() {
        List<FileTask> files = FolderListing.of(location.io(), location.path());
        if (files.isEmpty()) {
            throw new ValidationException("Cannot read " + location + ": it holds no Parquet file. Check 'path'.");
        }
        Collections.reverse(files.subList(1, files.size()));
        Set<String> missing = null;
        Set<String> stored = new LinkedHashSet<>();
        for (FileTask file : files) {
            Field partitioned = table(file);
            Set<String> missingHere = inspect(file, parquet -> {
                stored.addAll(parquet.columnNames());
                return parquet.missingFields(partitioned);
            });
            if (missing == null) {
                missing = missingHere;
            }
            missing.retainAll(missingHere);
            if (missing.isEmpty()) {
                return;
            }
        }
        throw new ValidationException("Cannot read column `%s` of table %s: no file under %s has it. They have %s."
                        .formatted(
                                requireNonNull(missing).iterator().next(), table.name(), location, abbreviate(stored))
                + " Correct the name, or leave the column out.");
    }

    private static String abbreviate(Set<String> names) {
        return names.stream().limit(50).collect(Collectors.joining(", ")) + (names.size() > 50 ? ", ..." : "");
    }

    private <T> T inspect(FileTask file, Function<ParquetFile, T> question) {
        try (ParquetFile parquet = InputFileSource.open(location.io(), file.path(), file.length(), new ScanCounts())) {
            return question.apply(parquet.with(new ReadOptions(times, false)));
        }
    }
}
