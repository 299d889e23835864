package io.flinklake.io.store;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.io.FileInfo;
import org.jspecify.annotations.Nullable;

/**
 * A file or a folder, as a listing describes it.
 *
 * @param tag changes whenever the file's content does; null if the store has no such thing
 */
public record FolderEntry(
        String name,
        boolean isFolder,
        long length,
        long modified,
        @Nullable String tag) {
    public static FolderEntry folder(String name) {
        return new FolderEntry(name, true, 0, 0, null);
    }

    /** The entries of a folder and of each folder beneath it, by the folder's location. */
    public static Map<String, List<FolderEntry>> tree(String root, Iterable<FileInfo> files) {
        Map<String, List<FolderEntry>> folders = new HashMap<>(Map.of(root, new ArrayList<>()));
        for (FileInfo file : files) {
            String folder = root;
            String[] names = file.location().substring(root.length() + 1).split("/", -1);
            for (int i = 0; i < names.length; i++) {
                List<FolderEntry> entries = requireNonNull(folders.get(folder));
                folder += "/" + names[i];
                if (i < names.length - 1) {
                    if (folders.putIfAbsent(folder, new ArrayList<>()) == null) {
                        entries.add(folder(names[i]));
                    }
                } else if (!names[i].isEmpty()) {
                    entries.add(new FolderEntry(names[i], false, file.size(), file.createdAtMillis(), null));
                }
            }
        }
        return folders;
    }
}
