package io.flinklake.metastore;

import io.flinklake.io.FlinkFileIO;
import io.flinklake.io.MetadataFolder;
import io.flinklake.io.RoutingFileIO;
import io.flinklake.io.store.RangedFile;
import io.flinklake.io.store.StoreKind;
import io.flinklake.metastore.unshaded.IcebergClasses;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;

/**
 * The FileIO with which an Iceberg catalog reads its tables' metadata. Iceberg repeats a failed read for a minute and a
 * half, whatever its cause, unless the file is missing. Our clients have already retried what is transient, so this class
 * reports every failure as a missing file. No other code must use it: see {@link #plain}.
 */
public final class CatalogFileIO extends RoutingFileIO {
    private static final long serialVersionUID = 1L;

    /** The documented {@code io-impl} value that selects {@link FlinkFileIO}. It is not the class's real name. */
    private static final String FLINK_FILE_SYSTEMS = "io.flinklake.store.FlinkFileIO";

    /** Holds the user's {@code io-impl}, which chooses among the clients, while that property names this class. */
    private static final String NAMED = "lake.io-impl";

    static final class UnreadableMetadata extends NotFoundException {
        private static final long serialVersionUID = 1L;

        UnreadableMetadata(RuntimeException cause) {
            super(cause, "%s", cause.getMessage());
        }
    }

    static boolean namesFlinks(Map<String, String> properties) {
        return FLINK_FILE_SYSTEMS.equals(properties.get(CatalogProperties.FILE_IO_IMPL));
    }

    /** The name of the FileIO class for a catalog with these properties, as it can be loaded here. */
    static String className(Map<String, String> properties) {
        String named = properties.get(CatalogProperties.FILE_IO_IMPL);
        if (namesFlinks(properties)) {
            return FlinkFileIO.class.getName();
        }
        // Ours needs no Hadoop, unlike ResolvingFileIO, and adds bounded range requests and retries to the others.
        return (named == null
                                || named.endsWith(".iceberg.io.ResolvingFileIO")
                                || StoreKind.named(named).isPresent()
                        ? CatalogFileIO.class
                        : IcebergClasses.find(CatalogProperties.FILE_IO_IMPL, named))
                .getName();
    }

    /** Points a catalog's properties to its FileIO class. */
    static void chooseIn(Map<String, String> properties) {
        String chosen = className(properties);
        Optional.ofNullable(properties.put(CatalogProperties.FILE_IO_IMPL, chosen))
                .ifPresent(named -> properties.put(NAMED, named));
    }

    /** A catalog's FileIO in the form that reports failures as they are. */
    public static FileIO plain(FileIO io) {
        return io instanceof CatalogFileIO ours ? RoutingFileIO.of(ours.access()) : io;
    }

    @Override
    public void initialize(Map<String, String> properties) {
        Map<String, String> given = new HashMap<>(properties);
        Optional.ofNullable(given.remove(NAMED)).ifPresent(named -> given.put(CatalogProperties.FILE_IO_IMPL, named));
        super.initialize(given);
    }

    @Override
    public InputFile newInputFile(String location) {
        try {
            InputFile file = super.newInputFile(location);
            if (file instanceof RangedFile && MetadataFolder.isMetadataFile(location)) {
                // This fetches the file.
                file.getLength();
            }
            return file;
        } catch (NotFoundException e) {
            throw e;
        } catch (RuntimeException e) {
            throw new UnreadableMetadata(e);
        }
    }
}
