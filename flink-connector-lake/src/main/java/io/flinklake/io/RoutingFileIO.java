package io.flinklake.io;

import io.flinklake.io.s3.S3Store;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.StorageCredential;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.apache.iceberg.io.SupportsStorageCredentials;

/**
 * Reaches S3 with the bundled client, and everything else through Flink's file systems. It routes each location
 * separately, since a REST catalog does not say in advance where its tables are. Outside S3, a prefix must be a folder.
 */
public final class RoutingFileIO implements SupportsPrefixOperations, SupportsStorageCredentials {
    private static final long serialVersionUID = 1L;

    private final FlinkFileIO flink = new FlinkFileIO();
    private HashMap<String, String> options = new HashMap<>();
    private ArrayList<StorageCredential> credentials = new ArrayList<>();

    @Override
    public void initialize(Map<String, String> properties) {
        options = new HashMap<>(properties);
    }

    @Override
    public Map<String, String> properties() {
        return new HashMap<>(options);
    }

    @Override
    public void setCredentials(List<StorageCredential> vended) {
        credentials = new ArrayList<>(vended);
    }

    @Override
    public List<StorageCredential> credentials() {
        return List.copyOf(credentials);
    }

    @Override
    public InputFile newInputFile(String location) {
        return S3Store.holds(location) ? s3(location).input(location) : flink.newInputFile(location);
    }

    @Override
    public InputFile newInputFile(String location, long length) {
        return S3Store.holds(location) ? s3(location).input(location, length) : flink.newInputFile(location, length);
    }

    @Override
    public OutputFile newOutputFile(String location) {
        return S3Store.holds(location) ? s3(location).output(location) : flink.newOutputFile(location);
    }

    @Override
    public void deleteFile(String location) {
        if (S3Store.holds(location)) {
            s3(location).delete(location);
        } else {
            flink.deleteFile(location);
        }
    }

    @Override
    public Iterable<FileInfo> listPrefix(String prefix) {
        return S3Store.holds(prefix)
                ? s3(prefix).list(prefix)
                : StoredFiles.beneath(flink, prefix.replaceFirst("/$", ""));
    }

    @Override
    public void deletePrefix(String prefix) {
        if (S3Store.holds(prefix)) {
            s3(prefix).deletePrefix(prefix);
        } else {
            Folders.delete(prefix);
        }
    }

    /** The S3 store for a location. Among a REST catalog's vended credentials, the longest matching prefix wins. */
    private S3Store s3(String location) {
        Map<String, String> all = properties();
        credentials.stream()
                .filter(credential -> location.startsWith(credential.prefix()))
                .max(Comparator.comparingInt(credential -> credential.prefix().length()))
                .ifPresent(credential -> all.putAll(credential.config()));
        return S3Store.of(all);
    }
}
