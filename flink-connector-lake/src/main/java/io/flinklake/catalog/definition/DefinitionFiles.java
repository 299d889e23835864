package io.flinklake.catalog.definition;

import io.flinklake.io.AtomicPublisher;
import io.flinklake.io.FlinkFileIO;
import io.flinklake.io.Folders;
import io.flinklake.io.UncommittedFiles;
import io.flinklake.metastore.CatalogConfig;
import io.flinklake.metastore.OwnFiles;
import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.Warehouse;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.iceberg.io.FileIO;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps definitions of one kind as text files, at {@code .definitions/KIND/DATABASE/NAME/vN.metadata.json} in the warehouse. A
 * change publishes the next version, so of two concurrent ones only one succeeds.
 */
final class DefinitionFiles {
    private static final Logger LOG = LoggerFactory.getLogger(DefinitionFiles.class);
    private static final Pattern VERSION = Pattern.compile("v(\\d{1,9})\\.metadata\\.json");

    private final CatalogConfig config;
    private final String kind;

    /** {@code kind} is a plural, such as "views". */
    DefinitionFiles(CatalogConfig config, String kind) {
        this.config = config;
        this.kind = kind;
    }

    List<String> databases() {
        return namesIn("");
    }

    List<String> names(String database) {
        return namesIn("/" + database).stream()
                .filter(name -> newest(new ObjectPath(database, name)) > 0)
                .toList();
    }

    Optional<String> read(ObjectPath path) {
        int version = newest(path);
        if (version == 0) {
            return Optional.empty();
        }
        try (InputStream in = root().io().newInputFile(file(path, version)).newStream()) {
            return Optional.of(new String(in.readAllBytes(), StandardCharsets.UTF_8));
        } catch (IOException e) {
            throw FlinkFileIO.failure("read", file(path, version), e);
        }
    }

    /** Returns false if the name is taken. */
    boolean create(ObjectPath path, String text) {
        return publish(path, 1, text);
    }

    void replace(ObjectPath path, UnaryOperator<String> change) {
        int version = newest(path);
        if (!publish(path, version + 1, change.apply(read(path).orElseThrow()))) {
            throw new ValidationException(
                    "Cannot alter %s: another session has just done so. Check it, and try again.".formatted(path));
        }
    }

    /** Deletes the newest version last, so that no earlier one ever shows. */
    void drop(ObjectPath path) {
        FileIO io = root().io();
        IntStream.rangeClosed(1, newest(path))
                .forEach(version -> OwnFiles.deleteInside(io, folder(path), file(path, version)));
        OwnFiles.deleteFolderInside(io, root().path(), folder(path));
    }

    String folder(ObjectPath path) {
        return root().path() + "/" + Warehouse.checked(path.getDatabaseName()) + "/"
                + Warehouse.checked(path.getObjectName());
    }

    private boolean publish(ObjectPath path, int version, String text) {
        FileIO io = root().io();
        AtomicPublisher publisher = AtomicPublisher.of(io, folder(path));
        String draft = folder(path) + "/draft-" + UUID.randomUUID();
        FileIO drafts = publisher.drafts(io);
        try {
            try (OutputStream out = drafts.newOutputFile(draft).create()) {
                out.write(text.getBytes(StandardCharsets.UTF_8));
            }
            return publisher.publish(draft, file(path, version));
        } catch (IOException e) {
            throw FlinkFileIO.failure("write", file(path, version), e);
        } finally {
            UncommittedFiles.delete(drafts, List.of(draft));
        }
    }

    private String file(ObjectPath path, int version) {
        return folder(path) + "/v" + version + ".metadata.json";
    }

    /** Returns 0 if there is no such definition. */
    private int newest(ObjectPath path) {
        if (!Warehouse.isLegal(path.getDatabaseName()) || !Warehouse.isLegal(path.getObjectName())) {
            return 0;
        }
        return namesIn("/" + path.getDatabaseName() + "/" + path.getObjectName()).stream()
                .map(VERSION::matcher)
                .filter(Matcher::matches)
                .mapToInt(name -> Integer.parseInt(name.group(1)))
                .max()
                .orElse(0);
    }

    /** A user of a metastore may be allowed to reach its tables and nothing else in the warehouse, and then has no definitions. */
    private List<String> namesIn(String folder) {
        try {
            return config.ownFolder().isEmpty() ? List.of() : Folders.names(root().io(), root().path() + folder);
        } catch (RuntimeException e) {
            if (config.isFileSystem()) {
                throw e;
            }
            LOG.warn("Cannot list the {} of catalog {}", kind, config.name(), e);
            return List.of();
        }
    }

    private TableLocation root() {
        String folder = config.ownFolder()
                .orElseThrow(() -> new ValidationException(
                        "Cannot keep %s in catalog '%s': they need a folder, and it is a REST catalog or has no 'warehouse' path. Create a TEMPORARY one, or use another catalog."
                                .formatted(kind, config.name())));
        return TableLocation.ofPath(folder + "/" + kind, config.properties());
    }
}
