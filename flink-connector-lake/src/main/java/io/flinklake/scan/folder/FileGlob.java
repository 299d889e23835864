package io.flinklake.scan.folder;

import io.flinklake.io.FolderLogs;
import io.flinklake.io.Folders;
import io.flinklake.io.store.FolderEntry;
import io.flinklake.metastore.TableLocation;
import io.flinklake.scan.file.FileTask;
import java.io.Serializable;
import java.nio.file.FileSystems;
import java.nio.file.PathMatcher;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.io.FileIO;

/**
 * The files that a {@code path} names.
 *
 * @param root the path itself if it exists, and otherwise the deepest folder in it that does
 * @param pattern the rest of the path, as one glob for each level of folders; {@code **} is any number of levels
 */
public record FileGlob(String root, List<String> pattern) implements Serializable {
    private static final Pattern WILDCARD = Pattern.compile("[*?\\[{]");
    private static final String ANY_FOLDERS = "**";

    public static boolean hasWildcards(String path) {
        return WILDCARD.matcher(path).find();
    }

    public static FileGlob of(FileIO io, String path) {
        String root = path;
        Deque<String> pattern = new ArrayDeque<>();
        while (hasWildcards(root) && root.lastIndexOf('/') > root.indexOf(':') + 2 && Folders.entry(io, root) == null) {
            pattern.addFirst(root.substring(root.lastIndexOf('/') + 1));
            root = root.substring(0, root.lastIndexOf('/'));
        }
        return new FileGlob(root, List.copyOf(pattern));
    }

    /** Refuses to create a table at a path that is meant as a pattern. The table would hide the files that match. */
    public static void checkCreatable(TableLocation location) {
        if (!location.isPath()) {
            return;
        }
        FileGlob glob = of(location.io(), location.path());
        if (!glob.pattern().isEmpty()
                && (location.path().endsWith("*.parquet")
                        || !glob.files(location.io()).isEmpty())) {
            throw new ValidationException(
                    "Cannot write to %s: it is a pattern for Parquet files, which are read-only. Set 'path' to an absent or empty folder. If this is that folder's name, create it first."
                            .formatted(location));
        }
    }

    /** Lists the data files in path order. A folder that matches stands for all files beneath it. */
    public List<FileTask> files(FileIO io) {
        if (pattern.isEmpty()) {
            return FolderListing.of(io, root);
        }
        FolderEntry top = Folders.entry(io, root);
        SortedMap<String, FileTask> found = new TreeMap<>();
        if (top != null && top.isFolder()) {
            FolderLogs.checkAbsentAbove(io, root);
            match(FolderListing.beneath(io, root), root, top, pattern, file -> found.put(file.path(), file));
        }
        return new ArrayList<>(found.values());
    }

    private static void match(
            Function<String, List<FolderEntry>> listing,
            String path,
            FolderEntry entry,
            List<String> left,
            Consumer<FileTask> found) {
        if (left.isEmpty()) {
            FolderListing.add(listing, path, entry, found);
            return;
        } else if (!entry.isFolder()) {
            return;
        }
        List<String> rest = left.subList(1, left.size());
        boolean isDeep = left.get(0).equals(ANY_FOLDERS);
        if (isDeep) {
            match(listing, path, entry, rest, found);
        }
        PathMatcher matcher = matcher(left.get(0));
        for (FolderEntry child : listing.apply(path)) {
            if (matcher.matches(java.nio.file.Path.of(child.name()))) {
                match(listing, path + "/" + child.name(), child, isDeep ? left : rest, found);
            }
        }
    }

    private static PathMatcher matcher(String glob) {
        try {
            return FileSystems.getDefault().getPathMatcher("glob:" + glob);
        } catch (PatternSyntaxException e) {
            throw new ValidationException(
                    "Invalid 'path': no file is named '%s', and it is no valid pattern (%s). Check the path."
                            .formatted(glob, e.getDescription()),
                    e);
        }
    }
}
