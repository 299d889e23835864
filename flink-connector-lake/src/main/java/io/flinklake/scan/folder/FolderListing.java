package io.flinklake.scan.folder;

import io.flinklake.io.Folders;
import io.flinklake.scan.file.FileTask;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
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
    public static List<FileTask> of(String root) {
        List<FileTask> files = new ArrayList<>();
        Folders.Entry top = Folders.entry(root);
        if (top.isFolder()) {
            add(root, files);
        } else {
            files.add(FileTask.of(root, top.length()));
        }
        return files;
    }

    private static void add(String folder, List<FileTask> files) {
        List<Folders.Entry> entries = new ArrayList<>(Folders.visibleEntries(folder));
        entries.sort(Comparator.comparing(Folders.Entry::name));
        for (Folders.Entry entry : entries) {
            String path = folder + "/" + entry.name();
            // Hive leaves empty files for empty buckets, but an empty x.parquet is a truncated file and must fail.
            boolean isBlank = entry.length() == 0
                    && !entry.name().toLowerCase(Locale.ROOT).endsWith(".parquet");
            if (entry.isFolder()) {
                add(path, files);
            } else if (isBlank || NOT_DATA.matcher(entry.name()).matches()) {
                LOG.debug("Not reading {}, which is no data file", path);
            } else {
                files.add(FileTask.of(path, entry.length()));
            }
        }
    }
}
