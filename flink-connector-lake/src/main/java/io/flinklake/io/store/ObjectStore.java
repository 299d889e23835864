package io.flinklake.io.store;

import static java.util.Objects.requireNonNull;

import io.flinklake.secret.Secrets;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.io.DelegateFileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** One of Iceberg's clients with one set of credentials. A folder is the common prefix of some objects' names. */
public class ObjectStore {
    final DelegateFileIO io;
    private final StoreKind kind;
    private final Map<String, String> options;

    ObjectStore(StoreKind kind, DelegateFileIO io, Map<String, String> options) {
        this.kind = kind;
        this.io = io;
        this.options = options;
        Map<String, String> all = new HashMap<>(options);
        all.put("init-creation-stacktrace", "false");
        io.initialize(all);
    }

    /** All files whose locations start with a prefix. */
    public List<FileInfo> list(String prefix) {
        String root = prefix.replaceFirst("(://[^/]*).*", "$1/");
        List<FileInfo> files = new ArrayList<>();
        // Azure's client gives only the path in the container.
        io.listPrefix(prefix)
                .forEach(file -> files.add(
                        file.location().contains("://")
                                ? file
                                : new FileInfo(root + file.location(), file.size(), file.createdAtMillis())));
        return files;
    }

    /** The entries of a folder; none if there is no such folder. */
    public List<FolderEntry> entries(String folder) {
        return requireNonNull(FolderEntry.tree(folder, list(folder + "/")).get(folder));
    }

    /** Describes a file or a folder; null if there is none. */
    public @Nullable FolderEntry entry(String location) {
        String name = location.substring(location.lastIndexOf('/') + 1);
        InputFile file = io.newInputFile(location);
        if (!location.matches("[^/]*//[^/]*") && file.exists() && file.getLength() > 0) {
            return new FolderEntry(name, false, file.getLength(), 0, null);
        }
        return io.listPrefix(location + "/").iterator().hasNext() ? FolderEntry.folder(name) : null;
    }

    public void delete(String location) {
        io.deleteFile(location);
    }

    public void deletePrefix(String prefix) {
        io.deletePrefix(prefix);
    }

    /** Whether a failure may be due to credentials that have expired. */
    boolean isDenial(RuntimeException failure) {
        return true;
    }

    /** Names the file, the service and what to check in a client's failure, and leaves out every secret. */
    RuntimeException explained(String verb, String location, RuntimeException failure) {
        String message = "Cannot %s %s in %s: %s. Check that the %s exists, and %s."
                .formatted(
                        verb,
                        location,
                        kind.service,
                        Secrets.hide(String.valueOf(failure.getMessage()), options),
                        kind == StoreKind.AZURE ? "container" : "bucket",
                        kind.whatToCheck);
        // The SQL client shows only the last cause in a stack trace, even a suppressed one, so the client's is logged.
        if (!Secrets.containsSecret(failure, options)) {
            LoggerFactory.getLogger(ObjectStore.class).info(message, failure);
        }
        return new UncheckedIOException(message, new IOException(message));
    }
}
