package io.flinklake.metastore;

import io.flinklake.io.FlinkFileIO;
import io.flinklake.io.Folders;
import io.flinklake.io.MetadataFolder;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileIO;

/**
 * The folders of a file-system catalog: {@code warehouse/database/table}.
 *
 * <p>Iceberg names files by absolute paths, so a renamed table stays in its folder. Its property {@link #NAME} then
 * holds its name, and a link file leads from that name to the folder. A link is valid only if the property agrees with
 * it, so a single commit renames a table atomically.
 */
public record Warehouse(TableLocation top) {
    /** The table property that holds a table's name when it differs from the name of its folder. */
    public static final String NAME = "lake.table-name";

    /** The marker in a folder whose table was to be created by the commit of a CREATE TABLE AS. */
    public static final String STAGED = "_lake/staged";

    private static final String LINKS = "_names";
    private static final int LONGEST_NAME_BYTES = 200;

    public static Warehouse of(CatalogConfig config) {
        String root = config.properties().getOrDefault(CatalogProperties.WAREHOUSE_LOCATION, "");
        return new Warehouse(TableLocation.ofPath(root, config.properties()));
    }

    public String root() {
        return top.path();
    }

    public FileIO io() {
        return top.io();
    }

    /** Whether a name is valid as the name of a single folder that is neither hidden nor reserved. */
    public static boolean isLegal(String name) {
        return !name.isBlank()
                && name.equals(name.strip())
                && !name.startsWith(".")
                && !name.equals(LINKS)
                && name.getBytes(StandardCharsets.UTF_8).length <= LONGEST_NAME_BYTES
                && name.chars().noneMatch(c -> c == '/' || c == '\\' || c == ':' || Character.isISOControl(c));
    }

    /** Whether an entry of a database's folder is the reserved folder that holds the link files. */
    public static boolean isLinksFolder(String name) {
        return name.equals(LINKS);
    }

    /** Whether a folder holds no table, and only files that a CREATE TABLE AS wrote and has not committed. */
    public static boolean holdsFailedCreation(TableLocation folder) {
        return Folders.names(folder.io(), folder.path()).contains("_lake")
                && Folders.entry(folder.io(), folder.path() + "/" + STAGED) != null
                && folder.contents() == TableLocation.Contents.EMPTY;
    }

    public static String checked(String name) {
        if (!isLegal(name)) {
            throw new ValidationException(
                    "Invalid name '%s': it must also name a folder. Use at most %s bytes, with no slash, colon or control character, no dot at the start and no space at an end."
                            .formatted(name, LONGEST_NAME_BYTES));
        }
        return name;
    }

    public String folder(String database) {
        return root() + "/" + checked(database);
    }

    public List<String> tables(String database) {
        return Stream.concat(
                        Folders.names(io(), folder(database)).stream(),
                        Folders.names(io(), folder(database) + "/" + LINKS).stream())
                .distinct()
                .filter(name -> find(database, name).isPresent())
                .toList();
    }

    public Optional<TableLocation> find(String database, String table) {
        if (!isLegal(database) || !isLegal(table)) {
            return Optional.empty();
        }
        Predicate<String> holdsIt =
                folder -> table.equals(nameOfTableIn(database, folder).orElse(null));
        return Optional.of(table)
                .filter(holdsIt)
                .or(() -> linked(database, table).filter(holdsIt))
                .map(folder -> at(database, folder));
    }

    /** Chooses the folder for a new table. The table must be created with the properties in the result. */
    public Place placeFor(String database, String table) {
        if (nameOfTableIn(database, checked(table))
                .filter(name -> !name.equals(table))
                .isEmpty()) {
            return new Place(at(database, table), Map.of());
        }
        // A renamed table holds the folder. Pick another deterministically, so that of concurrent creators one wins.
        for (int i = 1; ; i++) {
            String folder =
                    table + "-" + UUID.nameUUIDFromBytes(Integer.toString(i).getBytes(StandardCharsets.UTF_8));
            if (nameOfTableIn(database, folder)
                    .filter(name -> !name.equals(table))
                    .isEmpty()) {
                TableLocation location = at(database, folder);
                link(database, table, location);
                return new Place(location, Map.of(NAME, table));
            }
        }
    }

    /** A folder for a new table, and the properties that tie it to its name. */
    public record Place(TableLocation location, Map<String, String> properties) {}

    public void link(String database, String table, TableLocation target) {
        String file = linkFile(database, table);
        try (OutputStream out = io().newOutputFile(file).createOrOverwrite()) {
            out.write(new Path(target.path()).getName().getBytes(StandardCharsets.UTF_8));
        } catch (IOException e) {
            throw FlinkFileIO.failure("write", file, e);
        }
    }

    public void unlink(String database, String table) {
        OwnFiles.deleteInside(io(), folder(database), linkFile(database, table));
    }

    private TableLocation at(String database, String folder) {
        return top.at(folder(database) + "/" + folder);
    }

    private Optional<String> nameOfTableIn(String database, String folder) {
        TableMetadata table;
        try {
            table = at(database, folder).operations().current();
        } catch (IllegalArgumentException | ValidationException e) {
            // List an unreadable table under its folder's name. Opening it reports the error.
            return Optional.of(folder)
                    .filter(any -> new MetadataFolder(io(), folder(database) + "/" + folder)
                            .names().stream()
                                    .anyMatch(name -> name.startsWith("v") && MetadataFolder.isMetadataFile(name)));
        }
        return Optional.ofNullable(table).map(found -> found.property(NAME, folder));
    }

    private Optional<String> linked(String database, String table) {
        String file = linkFile(database, table);
        try (InputStream in = io().newInputFile(file).newStream()) {
            return Optional.of(new String(in.readAllBytes(), StandardCharsets.UTF_8))
                    .filter(folder ->
                            !folder.isEmpty() && !folder.startsWith(".") && !folder.matches("(?s).*[/\\\\].*"));
        } catch (NotFoundException e) {
            return Optional.empty();
        } catch (IOException e) {
            throw FlinkFileIO.failure("read", file, e);
        }
    }

    private String linkFile(String database, String table) {
        return folder(database) + "/" + LINKS + "/" + checked(table);
    }
}
