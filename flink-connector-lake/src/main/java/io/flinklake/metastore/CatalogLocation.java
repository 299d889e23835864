package io.flinklake.metastore;

import static java.util.Objects.requireNonNull;

import io.flinklake.metastore.partition.BoundOperations;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.SupportsDistributedScanPlanning;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.util.LocationUtil;
import org.jspecify.annotations.Nullable;

/** A table of an Iceberg catalog. Only the catalog creates it, so it is an error for it to be absent. */
final class CatalogLocation implements TableLocation {
    private static final long serialVersionUID = 1L;

    private final CatalogConfig config;
    private final String database;
    private final String table;

    private volatile @Nullable String path;
    private volatile boolean isPlannedByServer;
    private transient volatile @Nullable OpenCatalog catalog;

    /** Keeps the table's operations reachable: a REST catalog closes their FileIO once they are garbage collected. */
    private transient volatile @Nullable TableOperations ioOwner;

    CatalogLocation(CatalogConfig config, String database, String table) {
        this.config = config;
        this.database = database;
        this.table = table;
    }

    @Override
    public String path() {
        if (path == null) {
            ioOwner();
        }
        return requireNonNull(path);
    }

    @Override
    public FileIO io() {
        String folder = path;
        FileIO known = ioOwner == null && folder != null ? open().knownIo(database, table, folder) : null;
        return known != null ? known : ioOwner().io();
    }

    @Override
    public TableLocation at(String other) {
        return TableLocation.ofPath(other, config.properties());
    }

    @Override
    public void checkScannable() {
        if (isPlannedByServer) {
            throw new ValidationException(
                    "Cannot read table %s: its catalog sets 'scan-planning-mode' = 'server', and flink-lake plans its own scans. Have the catalog allow 'client', or use another engine."
                            .formatted(this));
        }
    }

    @Override
    public Contents contents() {
        ioOwner();
        return Contents.ICEBERG;
    }

    @Override
    public Table load() {
        return new BaseTable(operations(), toString());
    }

    @Override
    public TableOperations operations() {
        return new BoundOperations(catalogOperations());
    }

    @Override
    public Stream<TableLocation> neighbours() {
        return open().catalog().listTables(open().namespace(database)).stream()
                .map(other -> new CatalogLocation(config, database, other.name()));
    }

    private OpenCatalog open() {
        OpenCatalog open = catalog;
        if (open == null) {
            open = OpenCatalog.of(config);
            catalog = open;
        }
        return open;
    }

    private TableOperations catalogOperations() {
        OpenCatalog open = open();
        try {
            Table loaded = SharedLoads.get(this, () -> open.load(database, table));
            isPlannedByServer =
                    loaded instanceof SupportsDistributedScanPlanning planning && !planning.allowDistributedPlanning();
            TableOperations operations =
                    new CatalogTableOperations(toString(), config, open, ((HasTableOperations) loaded).operations());
            if (ioOwner == null) {
                path = Objects.requireNonNullElse(path, LocationUtil.stripTrailingSlash(loaded.location()));
                ioOwner = operations;
            }
            return operations;
        } catch (NoSuchTableException e) {
            throw new MissingTableException(toString(), e);
        } catch (RuntimeException e) {
            throw config.failure("load table " + database + "." + table, e);
        }
    }

    @Override
    public void checkWritable() {}

    @Override
    public void reserve() {}

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof CatalogLocation that
                && config.equals(that.config)
                && database.equals(that.database)
                && table.equals(that.table);
    }

    @Override
    public int hashCode() {
        return Objects.hash(config.name(), database, table);
    }

    @Override
    public String toString() {
        return String.join(".", List.of(config.name(), database, table));
    }

    private TableOperations ioOwner() {
        TableOperations owner = ioOwner;
        return owner != null ? owner : catalogOperations();
    }
}
