package io.flinklake.source.folder;

import io.flinklake.io.Folders;
import io.flinklake.metastore.TableLocation;
import io.flinklake.parquet.io.ParquetException;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.FolderScan;
import io.flinklake.scan.file.FileTask;
import java.io.FileNotFoundException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.flink.table.api.ValidationException;
import org.jspecify.annotations.Nullable;

/** Finds the files that have landed in a folder since its last call. It is called by one thread at a time. */
final class FileDiscovery implements Callable<FileDiscovery.Found> {
    /**
     * The outcome of one listing.
     *
     * @param waitsForFiles whether some file is still being written
     */
    record Found(List<FileTask> added, Set<String> gone, boolean waitsForFiles) {}

    /** A file without a footer or with a temporary name, and when it was first seen with this length. */
    private record Unfinished(long length, long sinceNanos) {}

    /** The endings under which uploads and downloads write a file, before they rename it. */
    private static final Pattern TEMPORARY =
            Pattern.compile("(?i)\\.(tmp|temp|part|partial|inprogress|crdownload|filepart)$");

    private final FolderScan scan;
    private final Filter filter;
    private final Duration patience;
    private final Map<String, Long> known;
    private final Map<String, Unfinished> unfinished = new HashMap<>();
    private boolean hasCheckedColumns;

    FileDiscovery(FolderScan scan, Filter filter, Duration patience, Map<String, Long> known) {
        this.scan = scan;
        this.filter = filter;
        this.patience = patience;
        this.known = new HashMap<>(known);
        this.hasCheckedColumns = !known.isEmpty();
    }

    @Override
    public Found call() {
        List<FileTask> files = list();
        if (files == null) {
            return new Found(List.of(), Set.of(), true);
        }
        Set<String> present = files.stream().map(FileTask::path).collect(Collectors.toSet());
        Set<String> gone =
                known.keySet().stream().filter(path -> !present.contains(path)).collect(Collectors.toSet());
        known.keySet().removeAll(gone);
        unfinished.keySet().retainAll(present);
        List<FileTask> added = new ArrayList<>();
        for (FileTask file : files) {
            Long length = known.get(file.path());
            if (length == null) {
                addIfComplete(file, added);
            } else if (length != file.length()) {
                throw new ValidationException(
                        "Cannot follow %s: its file %s has changed since it was read. Give new rows a file of their own. To go on, rename that file, which reads it again, or delete it."
                                .formatted(scan.location(), file.path()));
            }
        }
        if (!hasCheckedColumns && !added.isEmpty()) {
            // The folder may have been empty when the query was planned.
            scan.checkColumns(true);
            hasCheckedColumns = true;
        }
        return new Found(added, gone, !unfinished.isEmpty());
    }

    /** Returns null if a file has vanished during the listing, as when its writer renames it. */
    private @Nullable List<FileTask> list() {
        TableLocation location = scan.location();
        TableLocation.Contents contents = location.at(scan.glob().root()).contents();
        if (contents == TableLocation.Contents.ICEBERG || contents == TableLocation.Contents.ABSENT) {
            throw new ValidationException(
                    "Cannot follow %s: its folder is gone, or has become an Iceberg table. Restore the folder, or run the query again."
                            .formatted(location));
        }
        try {
            // The only files of an empty folder are those of an Iceberg table that is being created.
            return contents == TableLocation.Contents.EMPTY ? List.of() : scan.files(filter);
        } catch (UncheckedIOException e) {
            if (e.getCause() instanceof FileNotFoundException
                    && Folders.entry(location.io(), scan.glob().root()) != null) {
                return null;
            }
            throw e;
        }
    }

    private void addIfComplete(FileTask file, List<FileTask> added) {
        if (TEMPORARY.matcher(file.path()).find()) {
            await(file, "has a temporary name", "Rename or remove it", null);
            return;
        }
        try {
            added.add(scan.withRowGroups(file));
            known.put(file.path(), file.length());
            unfinished.remove(file.path());
        } catch (ParquetException e) {
            await(file, "is no complete Parquet file", "Remove it", e);
        }
    }

    private void await(FileTask file, String fault, String remedy, @Nullable Exception cause) {
        Unfinished seen = unfinished.get(file.path());
        if (seen == null || seen.length() != file.length()) {
            unfinished.put(file.path(), new Unfinished(file.length(), System.nanoTime()));
        } else if (Duration.ofNanos(System.nanoTime() - seen.sinceNanos()).compareTo(patience) > 0) {
            throw new ValidationException(
                    "Cannot follow %s: its file %s %s, and has stopped growing. %s, or raise 'scan.unfinished-file-timeout'."
                            .formatted(scan.location(), file.path(), fault, remedy),
                    cause);
        }
    }
}
