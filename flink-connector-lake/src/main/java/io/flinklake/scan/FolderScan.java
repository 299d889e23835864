package io.flinklake.scan;

import io.flinklake.io.Folders;
import io.flinklake.io.InputFileSource;
import io.flinklake.metastore.TableLocation;
import io.flinklake.parquet.ParquetFile;
import io.flinklake.parquet.ReadOptions;
import io.flinklake.parquet.column.Field;
import io.flinklake.parquet.convert.TimeOptions;
import io.flinklake.parquet.io.ParquetException;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.MatchResult;
import io.flinklake.predicate.ZoneMap;
import io.flinklake.scan.file.FileTask;
import io.flinklake.scan.folder.FileGlob;
import io.flinklake.scan.folder.HivePartitions;
import io.flinklake.scan.folder.InferredColumns;
import io.flinklake.schema.DeclaredTable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.types.logical.RowType;

/** One Parquet file, a folder of them with Hive-style partitions, or those that match a pattern. Columns are matched by name. */
public record FolderScan(TableLocation location, FileGlob glob, Field table, TimeOptions times) implements ScanTarget {
    /** A file below this size is one split, so planning need not read its footer. */
    private static final long SPLIT_FILES_FROM = 4 << 20;

    private static final int SAMPLED_FILES = 8;

    /** The columns of a table without a DDL come from at most this many files. */
    private static final int INFERRED_FILES = 100;

    /** Opens the files. A scan that follows the folder may find none yet, or unfinished ones. */
    static FolderScan open(
            TableLocation location, DeclaredTable declared, TimeTravel travel, TimeOptions times, boolean follows) {
        if (!travel.equals(TimeTravel.NOW)) {
            throw new ValidationException("Invalid option '%s' for %s: plain Parquet has no history. Leave it out."
                    .formatted(travel.option(), location));
        }
        FolderScan target = new FolderScan(
                location,
                FileGlob.of(location.io(), location.path()),
                Field.named(declared.name(), declared.rowType()),
                times);
        target.checkColumns(follows);
        return target;
    }

    /** Takes the columns from evenly spaced files, the first and the last among them, and from the names of all folders. */
    public static RowType inferColumns(TableLocation location, boolean follows) {
        FileGlob glob = FileGlob.of(location.io(), location.path());
        List<FileTask> files = glob.files(location.io());
        InferredColumns columns = new InferredColumns();
        int count = Math.min(INFERRED_FILES, files.size());
        for (int i = 0; i < count; i++) {
            FileTask file = files.get((int) ((long) i * (files.size() - 1) / Math.max(1, count - 1)));
            if (!follows || isComplete(location, file)) {
                try (ParquetFile parquet = open(location, file)) {
                    columns.add(parquet);
                }
            }
        }
        if (columns.toRowType().getFieldCount() == 0) {
            throw noFiles(location, glob);
        }
        files.forEach(
                file -> columns.addPartitions(file.path().substring(glob.root().length())));
        return columns.toRowType();
    }

    /** Whether the path names a single file, beside which no other can land. */
    public boolean isOneFile() {
        return !Folders.existingEntry(location.io(), glob.root()).isFolder();
    }

    /** The files that exist now, without those whose partition values fail the filter. */
    public List<FileTask> files(Filter filter) {
        return glob.files(location.io()).stream()
                .filter(file -> mightMatch(file, filter))
                .toList();
    }

    /** Reads a file's footer, so that it can be split by row group. Throws {@link ParquetException} if it has none. */
    public FileTask withRowGroups(FileTask file) {
        return file.withRowGroupStarts(inspect(
                file, parquet -> parquet.rowGroupStarts().stream().sorted().toList()));
    }

    @Override
    public Field table(FileTask file) {
        return HivePartitions.apply(table, glob.root(), file.path());
    }

    @Override
    public List<FileTask> plan(Filter filter, ScanCounts counts) {
        List<FileTask> tasks = new ArrayList<>();
        for (FileTask file : glob.files(location.io())) {
            if (!mightMatch(file, filter)) {
                counts.add(ScanCounts.Kind.FILES_SKIPPED, 1);
                counts.add(ScanCounts.Kind.BYTES_SKIPPED, file.length());
            } else if (file.length() < SPLIT_FILES_FROM) {
                tasks.add(file);
            } else {
                tasks.add(withRowGroups(file));
            }
        }
        return tasks;
    }

    @Override
    public Sample sample(Filter filter, List<ColumnRef> columns) {
        List<FileTask> files = files(filter);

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
    public void checkColumns(boolean follows) {
        List<FileTask> files = glob.files(location.io());
        if (files.isEmpty() && follows) {
            return;
        } else if (files.isEmpty()) {
            throw noFiles(location, glob);
        }

        Collections.reverse(files.subList(1, files.size()));
        Set<String> missing = null;
        Set<String> stored = new LinkedHashSet<>();
        for (FileTask file : files) {
            if (follows && !isComplete(location, file)) {
                continue;
            }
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
        if (missing == null) {
            return;
        }
        throw new ValidationException("Cannot read column `%s` of table %s: no file under %s has it. They have %s."
                        .formatted(missing.iterator().next(), table.name(), location, abbreviate(stored))
                + " Correct the name, or leave the column out.");
    }

    private static String abbreviate(Set<String> names) {
        return names.stream().limit(50).collect(Collectors.joining(", ")) + (names.size() > 50 ? ", ..." : "");
    }

    private <T> T inspect(FileTask file, Function<ParquetFile, T> question) {
        try (ParquetFile parquet = open(location, file)) {
            return question.apply(parquet.with(new ReadOptions(times, false)));
        }
    }

    private static ParquetFile open(TableLocation location, FileTask file) {
        return InputFileSource.open(location.io(), file.path(), file.length(), new ScanCounts());
    }

    private static boolean isComplete(TableLocation location, FileTask file) {
        try {
            open(location, file).close();
            return true;
        } catch (ParquetException e) {
            return false;
        }
    }

    private static ValidationException noFiles(TableLocation location, FileGlob glob) {
        return new ValidationException("Cannot read %s: %s. Check 'path'."
                .formatted(
                        location,
                        glob.pattern().isEmpty()
                                ? "it holds no Parquet file"
                                : "there is no such file or folder, and no Parquet file matches it as a pattern"));
    }
}
