package io.flinklake.e2e.services;

import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.StreamSupport;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.apache.iceberg.io.SupportsPrefixOperations;

/** A table in the layout of Iceberg's {@code HadoopTables}, on a store for which Iceberg has no such class. One writer only. */
public final class TableInBucket implements TableOperations {
    private static final Pattern VERSION = Pattern.compile("/v(\\d+)\\.metadata\\.json$");

    private final SupportsPrefixOperations io;
    private final String folder;

    private TableInBucket(SupportsPrefixOperations io, String folder) {
        this.io = io;
        this.folder = folder;
    }

    public static Table load(SupportsPrefixOperations io, String folder) {
        return new BaseTable(new TableInBucket(io, folder), folder);
    }

    @Override
    public TableMetadata current() {
        return TableMetadataParser.read(io, file(newest()));
    }

    @Override
    public TableMetadata refresh() {
        return current();
    }

    @Override
    public void commit(TableMetadata base, TableMetadata next) {
        TableMetadataParser.write(next, io.newOutputFile(file(newest() + 1)));
    }

    @Override
    public FileIO io() {
        return io;
    }

    @Override
    public String metadataFileLocation(String name) {
        return folder + "/metadata/" + name;
    }

    @Override
    public LocationProvider locationProvider() {
        return LocationProviders.locationsFor(folder, Map.of());
    }

    private String file(int version) {
        return metadataFileLocation("v" + version + ".metadata.json");
    }

    private int newest() {
        return StreamSupport.stream(io.listPrefix(folder + "/metadata/v").spliterator(), false)
                .flatMap(file -> VERSION.matcher(file.location()).results())
                .mapToInt(name -> Integer.parseInt(name.group(1)))
                .max()
                .orElseThrow();
    }
}
