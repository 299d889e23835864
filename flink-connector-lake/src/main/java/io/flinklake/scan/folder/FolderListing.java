package io.flinklake.scan.folder;

import io.flinklake.io.Folders;
import io.flinklake.io.MetadataFolder;
import io.flinklake.io.store.FolderEntry;
import io.flinklake.scan.file.FileTask;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.io.FileIO;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the data files under a path. It skips marker files, temporary folders, and files such as READMEs and logs. */
public final class FolderListing {
    private static final Logger LOG = LoggerFactory.getLogger(FolderListing.class);
    private static final Pattern NOT_DATA = Pattern.compile(
            ".*(\\.(crc|md|txt|json|ya?ml|html?|log|ini|sql|md5|sha\\d+|_copying_)|\\$folder\\$)"
                    + "|thumbs\\.db|readme|license|manifest|success",
            Pattern.CASE_INSENSITIVE | Pattern.DOTALL);

    private FolderListing() {}

    /**
     * Lists the data files in path order. Every file that is not clearly something else is included, so that no data is
     * skipped silently.
     */
    public static List<FileTask> of(FileIO io, String root) {
        List<FileTask> files = new ArrayList<>();
        FolderEntry top = Folders.existingEntry(io, root);
        if (top.isFolder()) {
            add(beneath(io, root), root, top, files::add);
        } else {
            files.add(FileTask.of(root, top.length()));
        }
        return files;
    }

    /** Returns a function that lists the folders beneath a root, and refuses that of an Iceberg table. */
    static Function<String, List<FolderEntry>> beneath(FileIO io, String root) {
        Function<String, List<FolderEntry>> listing = Folders.visibleEntriesBeneath(io, root);
        return folder -> {
            List<FolderEntry> entries = listing.apply(folder);
            if (entries.stream()
                            .anyMatch(entry -> entry.isFolder() && entry.name().equals(MetadataFolder.NAME))
                    && listing.apply(folder + "/" + MetadataFolder.NAME).stream()
                            .anyMatch(entry -> MetadataFolder.isMetadataFile(entry.name()))) {
                throw new ValidationException(
                        "Cannot read %s as plain Parquet: it is an Iceberg table, whose files also hold deleted rows. Declare it as a table of its own, or leave it out of 'path'."
                                .formatted(folder));
            }
            return entries;
        };
    }

    /** Passes on a file if it is a data file, or those beneath a folder. */
    static void add(
            Function<String, List<FolderEntry>> listing, String path, FolderEntry entry, Consumer<FileTask> files) {
        // Hive leaves empty files for empty buckets, but an empty x.parquet is a truncated file and must fail.
        boolean isBlank =
                entry.length() == 0 && !entry.name().toLowerCase(Locale.ROOT).endsWith(".parquet");
        if (entry.isFolder()) {
            listing.apply(path).stream()
                    .sorted(Comparator.comparing(FolderEntry::name))
                    .forEach(child -> add(listing, path + "/" + child.name(), child, files));
        } else if (isBlank || NOT_DATA.matcher(entry.name()).matches()) {
            LOG.debug("Not reading {}, which is no data file", path);
        } else {
            files.accept(FileTask.of(path, entry.length()));
        }
    }
}
