package io.flinklake.maintenance.adopt;

import io.flinklake.io.InputFileSource;
import io.flinklake.metastore.SharedFolders;
import io.flinklake.metastore.TableLocation;
import io.flinklake.parquet.ParquetFile;
import io.flinklake.parquet.ReadOptions;
import io.flinklake.parquet.convert.TimeOptions;
import io.flinklake.parquet.io.ParquetException;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.scan.file.FileTask;
import io.flinklake.scan.folder.FolderListing;
import io.flinklake.scan.folder.HivePartitions;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.flink.table.api.ValidationException;

/** The Parquet files to adopt: one, or all beneath a folder. They are only ever read. */
record SourceFolder(TableLocation location, List<FileTask> files) {
    private static final ReadOptions AS_ICEBERG_READS =
            new ReadOptions(new TimeOptions(TimeOptions.OldCalendar.REFUSE, ZoneOffset.UTC, false), false);

    static SourceFolder of(TableLocation location) {
        TableLocation.Contents contents = location.contents();
        if (contents == TableLocation.Contents.ICEBERG) {
            throw new ValidationException(
                    "Cannot import %s: it is an Iceberg table, whose files also hold deleted rows. Copy it with INSERT."
                            .formatted(location));
        }
        SharedFolders.tableAround(location.io(), location.path(), null).ifPresent(table -> {
            throw new ValidationException(
                    "Cannot import %s: it lies in the folder of the Iceberg table at %s, whose clean-up would delete the files. Copy the rows with INSERT."
                            .formatted(location, table));
        });
        List<FileTask> files = contents == TableLocation.Contents.PARQUET
                ? FolderListing.of(location.io(), location.path())
                : List.of();
        if (files.isEmpty()) {
            throw new ValidationException(
                    "Cannot import %s: there is no Parquet file. Check 'path'.".formatted(location));
        }
        return new SourceFolder(location, files);
    }

    /** The {@code column=value} folders between the root and the file. */
    Map<String, String> foldersBelow(FileTask file) {
        return HivePartitions.namedBy(file.path().substring(location.path().length()));
    }

    <T> T inspect(FileTask file, Function<ParquetFile, T> question) {
        try (ParquetFile parquet = InputFileSource.open(location.io(), file.path(), file.length(), new ScanCounts())) {
            return question.apply(parquet.with(AS_ICEBERG_READS));
        } catch (IncompatibleFileException e) {
            throw new ValidationException("Cannot import %s: %s".formatted(file.path(), e.getMessage()), e);
        } catch (ParquetException | io.flinklake.parquet.format.FormatException e) {
            throw new ValidationException(
                    "Cannot import %s. Mend it, or move it out of the folder. %s"
                            .formatted(file.path(), e.getMessage()),
                    e);
        }
    }
}
