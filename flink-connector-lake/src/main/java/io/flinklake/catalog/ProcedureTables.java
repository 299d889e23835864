package io.flinklake.catalog;

import io.flinklake.catalog.procedure.TableResolver;
import io.flinklake.metastore.SharedFolders;
import io.flinklake.metastore.TableLocation;
import io.flinklake.schema.Waterline;
import io.flinklake.table.LakeTableFactory;
import io.flinklake.table.options.LakeOptions;
import io.flinklake.table.options.TableNames;
import io.flinklake.write.plan.WriteTarget;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.CatalogDescriptor;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.CommonCatalogOptions;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.exceptions.DatabaseNotExistException;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.NotFoundException;

/** Resolves the table argument of a procedure against a catalog. The argument is a table name or a path. */
final class ProcedureTables implements TableResolver {
    private final LakeCatalog catalog;
    private final Map<String, String> options;

    ProcedureTables(LakeCatalog catalog, Map<String, String> options) {
        this.catalog = catalog;
        this.options = options;
    }

    /** The table that {@code t}, {@code db.t}, {@code catalog.db.t} or a path names. */
    @Override
    public TableLocation location(String nameOrPath) {
        return TableNames.isPath(nameOrPath) ? files(nameOrPath) : catalog.location(existing(nameOrPath));
    }

    @Override
    public TableLocation files(String path) {
        return catalog.atPath(path);
    }

    @Override
    public Optional<String> watermarkColumn(Table table) {
        return new StoredDdl(table.schema(), table.properties())
                .watermark()
                .map(watermark -> watermark.column())
                .or(() -> Optional.ofNullable(Waterline.storedIn(table.properties()))
                        .map(waterline -> table.schema().findColumnName(waterline.fieldId())));
    }

    @Override
    public Stream<TableLocation> tablesThatMayShareFiles(String nameOrPath) {
        return Stream.of(nameOrPath)
                .flatMap(table -> Stream.concat(
                        catalog.tablesIn(catalog.metastore().databases()),
                        TableNames.isPath(table) ? SharedFolders.beside(location(table)) : Stream.empty()));
    }

    @Override
    public <T> T createAndPopulate(
            String nameOrPath, Supplier<WriteTarget.NewTable> design, Function<TableLocation, T> filling) {
        if (TableNames.isPath(nameOrPath)) {
            return filling.apply(location(nameOrPath));
        }
        ObjectPath path = TableNames.parse(nameOrPath, catalog.getName(), catalog.getDefaultDatabase());
        boolean created;
        try {
            created = !catalog.isStored(path) && catalog.create(path, design.get());
        } catch (DatabaseNotExistException e) {
            throw new ValidationException("Cannot create table %s: create its database first.".formatted(path), e);
        }
        TableLocation location = catalog.location(path);
        try {
            return filling.apply(location);
        } catch (ValidationException | UncheckedIOException | NotFoundException e) {
            if (created && location.load().currentSnapshot() == null) {
                catalog.drop(path);
            }
            throw e;
        }
    }

    /** Makes the catalog current in a fresh session, and returns the quoted name that a table or path has there. */
    @Override
    public String declareIn(TableEnvironment fresh, String nameOrPath) {
        if (fresh.getCatalog(catalog.getName()).isEmpty()) {
            Configuration all = Configuration.fromMap(options);
            all.set(CommonCatalogOptions.CATALOG_TYPE, LakeTableFactory.IDENTIFIER);
            fresh.createCatalog(catalog.getName(), CatalogDescriptor.of(catalog.getName(), all));
        }
        fresh.useCatalog(catalog.getName());
        if (!TableNames.isPath(nameOrPath)) {
            ObjectPath table = existing(nameOrPath);
            fresh.useDatabase(table.getDatabaseName());
            return catalog.identifier(table).asSerializableString();
        }
        TableLocation location = location(nameOrPath);
        catalog.shareStorageOptions(fresh.getConfig(), location.path());
        CatalogTable table = TableConverter.current(location.load(), Map.of(LakeOptions.PATH.key(), location.path()));
        TableDescriptor.Builder descriptor = TableDescriptor.forConnector(LakeTableFactory.IDENTIFIER)
                .schema(table.getUnresolvedSchema())
                .partitionedBy(table.getPartitionKeys().toArray(String[]::new));
        table.getOptions().forEach(descriptor::option);
        String name = catalog.identifier(new ObjectPath(catalog.getDefaultDatabase(), "path_" + UUID.randomUUID()))
                .asSerializableString();
        fresh.createTemporaryTable(name, descriptor.build());
        return name;
    }

    private ObjectPath existing(String name) {
        ObjectPath path = TableNames.parse(name, catalog.getName(), catalog.getDefaultDatabase());
        if (!catalog.isStored(path)) {
            throw new ValidationException("Cannot find table %s. Name it as 'database.table', or by its path."
                    .formatted(catalog.identifier(path).asSummaryString()));
        }
        return path;
    }
}
