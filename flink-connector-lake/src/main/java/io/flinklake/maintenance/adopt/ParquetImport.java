package io.flinklake.maintenance.adopt;

import io.flinklake.index.IndexRefresh;
import io.flinklake.io.FileLocations;
import io.flinklake.io.FlinkFileIO;
import io.flinklake.io.RoutingFileIO;
import io.flinklake.metastore.OwnFiles;
import io.flinklake.metastore.PrimaryKeys;
import io.flinklake.metastore.TableLocation;
import io.flinklake.scan.folder.FileGlob;
import io.flinklake.schema.Waterline;
import io.flinklake.write.plan.WriteTarget;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;

/** Adopts a Parquet file or folder into an Iceberg table, in one commit and without copying it. */
public final class ParquetImport {
    /** What was added. */
    public record Result(long files, long rows, long bytes) {}

    private final TableLocation target;
    private final SourceFolder source;
    private final ListedFiles listed;
    private List<Object> checkedFor = List.of();
    private List<DataFile> files = List.of();

    private ParquetImport(TableLocation target, SourceFolder source) {
        this.target = target;
        this.source = source;
        this.listed = new ListedFiles(source);
    }

    /** Creates the table from the files if there is none. A refusal changes nothing. */
    public static Result run(TableLocation table, TableLocation from) {
        if (RoutingFileIO.accessTo(from.io(), from.path()) != null && table.io() instanceof FlinkFileIO) {
            throw new ValidationException(
                    "Cannot import %s into %s: that table is read through Flink's file systems, which do not reach the files. Set 'client.region' or another option of the store on the catalog."
                            .formatted(from, table));
        }
        checkApart(from, table.path());
        table.checkWritable();
        FileGlob.checkCreatable(table);
        SourceFolder source = SourceFolder.of(from);
        List<DataFile> added = ImportCommit.run(
                table, () -> InferredTable.of(source, table.path()), new ParquetImport(table, source)::additionTo);
        return new Result(
                added.size(),
                added.stream().mapToLong(DataFile::recordCount).sum(),
                added.stream().mapToLong(DataFile::fileSizeInBytes).sum());
    }

    /**
     * Infers the definition of a table for a catalog to create. A catalog reassigns the field ids, so files that carry
     * different ids will be refused by the import.
     */
    public static WriteTarget.NewTable designFor(TableLocation files) {
        TableMetadata table = InferredTable.of(SourceFolder.of(files), files.path());
        Map<String, String> properties = new HashMap<>(table.properties());
        properties.put(TableProperties.FORMAT_VERSION, Integer.toString(table.formatVersion()));

        return new WriteTarget.NewTable(table.schema(), table.spec(), table.sortOrder(), properties);
    }

    private ImportCommit.Addition additionTo(Table table) {
        boolean hasKey = !PrimaryKeys.of(table).isEmpty();
        if (hasKey || Waterline.storedIn(table.properties()) != null) {
            throw new ValidationException(
                    "Cannot import %s into %s: the table has a %s, which the files may break. Copy the rows with INSERT instead."
                            .formatted(source.location(), table.name(), hasKey ? "primary key" : "waterline"));
        }
        String dataFolder = table.properties().get(TableProperties.WRITE_DATA_LOCATION);
        if (dataFolder != null) {
            checkApart(source.location(), dataFolder);
        }
        listed.checkAbsentFrom(table);
        String mapping = AdoptedFiles.nameMapping(table);
        // A retry reads the footers again only if the table's schema, spec or name mapping has changed.
        List<Object> shape =
                List.of(table.schema().asStruct(), table.spec(), table.spec().specId(), mapping);
        if (!shape.equals(checkedFor)) {
            files = AdoptedFiles.of(source, table);
            checkedFor = shape;
        }
        IndexRefresh.deleteSegmentsCovering(
                target, table, files.stream().map(DataFile::location).collect(Collectors.toSet()));
        return new ImportCommit.Addition(
                files,
                Map.of(
                        TableProperties.DEFAULT_NAME_MAPPING,
                        mapping,
                        OwnFiles.IMPORTED_FROM,
                        OwnFiles.importedFrom(table, sourceFolder())));
    }

    /** For a single file this is its parent, so that daily imports do not lengthen the table's property. */
    private String sourceFolder() {
        String path = source.location().path();
        return source.files().stream().anyMatch(file -> file.path().equals(path))
                ? path.substring(0, path.lastIndexOf('/'))
                : path;
    }

    private static void checkApart(TableLocation source, String tableFolder) {
        if (FileLocations.isInside(source.path(), tableFolder) || FileLocations.isInside(tableFolder, source.path())) {
            throw new ValidationException(
                    "Cannot import %s into the table's folder %s: one lies inside the other, and a table cleans up its own folder. Keep the two apart."
                            .formatted(source, tableFolder));
        }
    }
}
