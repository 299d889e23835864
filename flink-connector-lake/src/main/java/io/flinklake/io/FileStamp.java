package io.flinklake.io;

import io.flinklake.io.store.FolderEntry;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * What a file system tells of a file without reading it.
 *
 * @param tag see {@link FolderEntry}
 */
public record FileStamp(
        String file, long length, long modified, @Nullable String tag) {
    /** Returns null if there is no such file. */
    public static @Nullable FileStamp of(FileIO io, String file) {
        return of(file, Folders.entry(io, file));
    }

    public static @Nullable FileStamp of(String file, @Nullable FolderEntry entry) {
        return entry == null ? null : new FileStamp(file, entry.length(), entry.modified(), entry.tag());
    }
}
