package io.flinklake.io;

import io.flinklake.io.store.Grant;
import io.flinklake.io.store.RangedFile;
import io.flinklake.io.store.StoreAccess;
import io.flinklake.io.store.StoreKind;
import io.flinklake.io.store.UploadedFile;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.StorageCredential;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.apache.iceberg.io.SupportsStorageCredentials;
import org.jspecify.annotations.Nullable;

/**
 * Reaches object stores with Iceberg's clients, and everything else through Flink's file systems. It routes each location
 * separately, since a REST catalog does not say in advance where its tables are. A prefix must be a folder.
 */
public class RoutingFileIO implements SupportsPrefixOperations, SupportsStorageCredentials {
    private static final long serialVersionUID = 1L;

    private final FlinkFileIO flink = new FlinkFileIO();
    private Grant grant = new Grant(Map.of(), List.of());
    private transient volatile @Nullable StoreAccess access;

    public static RoutingFileIO of(StoreAccess access) {
        RoutingFileIO io = new RoutingFileIO();
        io.use(access);
        return io;
    }

    /** The access through which a FileIO reaches a location; null unless that is in an object store. */
    public static @Nullable StoreAccess accessTo(FileIO io, String location) {
        return io instanceof RoutingFileIO routing
                        && StoreKind.isRemote(location)
                        && routing.access().kindOf(location) != null
                ? routing.access()
                : null;
    }

    @Override
    public void initialize(Map<String, String> properties) {
        use(new StoreAccess(new Grant(properties, grant.credentials())));
    }

    @Override
    public Map<String, String> properties() {
        return new HashMap<>(grant.options());
    }

    @Override
    public void setCredentials(List<StorageCredential> vended) {
        use(new StoreAccess(new Grant(grant.options(), vended)));
    }

    @Override
    public List<StorageCredential> credentials() {
        return List.copyOf(grant.credentials());
    }

    /** Replaces the options and credentials by those of an access, which may renew them. */
    public void use(StoreAccess other) {
        grant = other.grant();
        access = other;
    }

    public StoreAccess access() {
        StoreAccess known = access;
        if (known == null) {
            known = new StoreAccess(grant);
            access = known;
        }
        return known;
    }

    @Override
    public InputFile newInputFile(String location) {
        return newInputFile(location, RangedFile.UNKNOWN_LENGTH);
    }

    @Override
    public InputFile newInputFile(String location, long length) {
        return isInStore(location) ? new RangedFile(access(), location, length) : flink.newInputFile(location, length);
    }

    @Override
    public OutputFile newOutputFile(String location) {
        return isInStore(location) ? new UploadedFile(access(), location) : flink.newOutputFile(location);
    }

    @Override
    public void deleteFile(String location) {
        if (isInStore(location)) {
            access().run("delete", location, store -> store.delete(location));
        } else {
            flink.deleteFile(location);
        }
    }

    @Override
    public Iterable<FileInfo> listPrefix(String prefix) {
        return isInStore(prefix)
                ? access().call("list", prefix, store -> store.list(prefix))
                : StoredFiles.beneath(flink, prefix.replaceFirst("/$", ""));
    }

    @Override
    public void deletePrefix(String prefix) {
        if (isInStore(prefix)) {
            access().run("delete", prefix, store -> store.deletePrefix(prefix));
        } else {
            Folders.delete(prefix);
        }
    }

    private boolean isInStore(String location) {
        return accessTo(this, location) != null;
    }
}
