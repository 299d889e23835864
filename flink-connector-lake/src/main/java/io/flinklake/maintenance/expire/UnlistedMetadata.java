package io.flinklake.maintenance.expire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.io.JsonEOFException;
import io.flinklake.io.FileLocations;
import io.flinklake.io.FolderLogs;
import io.flinklake.io.Folders;
import io.flinklake.io.StoredFiles;
import io.flinklake.metastore.MetadataHead;
import io.flinklake.metastore.NeededFiles;
import io.flinklake.metastore.TableLocation;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileIO;

/**
 * Decides how orphan removal treats table metadata files that are in the {@code metadata} folder but not in the table's
 * metadata log.
 */
final class UnlistedMetadata {
    private static final String HINT = "version-hint.text";
    private final TableLocation location;
    private final TableMetadata current;
    private final FileIO io;

    UnlistedMetadata(TableLocation location, Table table) {
        this.location = location;
        this.current = ((HasTableOperations) table).operations().current();
        this.io = table.io();
    }

    /** Whether a file's name marks it as table metadata, whether or not we know its naming scheme. */
    static boolean describesState(String file) {
        return FileLocations.name(file).contains(".metadata.");
    }

    /**
     * Returns a test for the files that must be kept because of this metadata file, or refuses the clean-up.
     *
     * <p>Metadata that is newer than the current state may be a commit under a naming scheme that we do not know, so
     * everything that it refers to is kept. Older metadata is an orphan.
     */
    Optional<Predicate<String>> keptBy(String file) {
        if (!StoredFiles.isMetadataFile(file)) {
            throw refusal(file
                    + " looks like table metadata, in a form that is not known. If nothing uses it, delete it first");
        }
        try {
            MetadataHead head = MetadataHead.read(io, file);
            String uuid = head.uuid();
            if (current.uuid() != null && uuid != null && !uuid.equals(current.uuid())) {
                // A new table that was assigned the folder of a renamed table leaves its first metadata file there,
                // which has no snapshots.
                if (TableMetadataParser.read(io, file).snapshots().isEmpty()) {
                    return Optional.of(file::equals);
                }
                throw refusal(
                        file
                                + " is of another table, whose files would be taken for orphans. If that table is gone, delete its metadata files first");
            }
            if (FileLocations.name(file).startsWith("draft-")
                    || Long.parseLong(head.updatedMillis()) <= current.lastUpdatedMillis()) {
                return Optional.empty();
            }
            NeededFiles needed = NeededFiles.of(new BaseTable(new StaticTableOperations(file, io), file));
            return Optional.of(other -> needed.contains(other, location.path()));
        } catch (NotFoundException | EOFException e) {
            // The file's writer deleted it after a failed commit, or never finished writing it.
            return Optional.empty();
        } catch (IOException | IllegalArgumentException e) {
            if (FileLocations.name(file).startsWith("draft-") || e instanceof JsonEOFException) {
                return Optional.empty();
            }
            throw refusal("%s cannot be read as table metadata (%s). If nothing uses it, delete it first"
                    .formatted(file, e.getMessage()));
        }
    }

    /**
     * Refuses the clean-up if something else may refer to the folder's files: the log of another table format, or a
     * version hint that points to a commit which we have not found.
     */
    void checkNoOtherLog() {
        for (String log : FolderLogs.NAMES) {
            if (!Folders.names(location.io(), location.path() + "/" + log).isEmpty()) {
                throw refusal(
                        "its folder also has %s, which may need other files. Clean up with the engine that writes it"
                                .formatted(log));
            }
        }
        String hint = location.path() + "/metadata/" + HINT;
        if (location.isPath() && io.newInputFile(hint).exists()) {
            String version = text(hint);
            // A hint may lag behind, and a writer that died may have left it empty.
            if (!version.isEmpty() && !isAtMostNewest(version)) {
                throw refusal(
                        "%s names the version '%s', which is not among its metadata files. Restore that file, or correct the hint"
                                .formatted(hint, version));
            }
        }
    }

    private boolean isAtMostNewest(String version) {
        String newest = FileLocations.name(
                requireNonNull(location.operations().current()).metadataFileLocation());
        return version.matches("\\d+")
                && new BigInteger(version).compareTo(new BigInteger(newest.substring(1, newest.indexOf('.')))) <= 0;
    }

    private String text(String file) {
        try (InputStream in = io.newInputFile(file).newStream()) {
            return new String(in.readAllBytes(), UTF_8).strip();
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read " + file + ": " + e, e);
        }
    }

    private ValidationException refusal(String reason) {
        return new ValidationException("Cannot remove orphan files of %s: %s.".formatted(location, reason));
    }
}
