package io.flinklake.catalog.metastore;

import io.flinklake.index.Index;
import io.flinklake.index.IndexDefinition;
import io.flinklake.io.Folders;
import io.flinklake.metastore.CatalogConfig;
import io.flinklake.metastore.NeededFiles;
import io.flinklake.metastore.OpenCatalog;
import io.flinklake.metastore.OwnFiles;
import io.flinklake.metastore.SharedFolders;
import io.flinklake.metastore.StagedLocation;
import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.TableSupport;
import io.flinklake.write.plan.WriteTarget;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NamespaceNotEmptyException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.rest.RESTCatalog;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps databases as the top-level namespaces of an Iceberg catalog, which is opened when first needed. */
public final class IcebergMetastore implements Metastore {
    private static final Logger LOG = LoggerFactory.getLogger(IcebergMetastore.class);

    private final CatalogConfig config;
    private @Nullable OpenCatalog open;

    public IcebergMetastore(CatalogConfig config) {
        this.config = config;
    }

    @Override
    public List<String> databases() {
        return ask(
                "list databases",
                catalog -> namespaces(catalog).listNamespaces().stream()
                        .map(namespace -> namespace.level(0))
                        .toList());
    }

    @Override
    public boolean hasDatabase(String database) {
        return ask(
                "look for database " + database,
                catalog -> namespaces(catalog).namespaceExists(Namespace.of(database)));
    }

    @Override
    public Map<String, String> properties(String database) {
        return ask(
                "load database " + database,
                catalog -> namespaces(catalog).loadNamespaceMetadata(Namespace.of(database)));
    }

    @Override
    public boolean createDatabase(String database, Map<String, String> properties) {
        return change(
                "create database " + database,
                catalog -> namespaces(catalog).createNamespace(Namespace.of(database), properties));
    }

    @Override
    public void setProperties(String database, Map<String, String> properties) {
        Set<String> removed = new HashSet<>(properties(database).keySet());
        removed.removeAll(properties.keySet());
        change("alter database " + database, catalog -> {
            if (!properties.isEmpty()) {
                namespaces(catalog).setProperties(Namespace.of(database), properties);
            }
            if (!removed.isEmpty()) {
                namespaces(catalog).removeProperties(Namespace.of(database), removed);
            }
        });
    }

    @Override
    public boolean dropDatabase(String database) {
        return change(
                "drop database " + database, catalog -> namespaces(catalog).dropNamespace(Namespace.of(database)));
    }

    @Override
    public List<String> tables(String database) {
        return ask(
                "list the tables of " + database,
                catalog -> catalog.listTables(Namespace.of(database)).stream()
                        .map(TableIdentifier::name)
                        .toList());
    }

    @Override
    public Stream<TableLocation> locations(String database) {
        return tables(database).stream().map(table -> TableLocation.inCatalog(config, database, table));
    }

    @Override
    public boolean hasTable(String database, String table) {
        return ask(
                "look for table " + database + "." + table,
                catalog -> catalog.tableExists(TableIdentifier.of(database, table)));
    }

    @Override
    public boolean createTable(String database, String table, WriteTarget.NewTable design) {
        return change("create table " + database + "." + table, catalog -> {
            Table created = catalog.buildTable(TableIdentifier.of(database, table), design.schema())
                    .withPartitionSpec(design.spec())
                    .withSortOrder(design.order())
                    .withProperties(design.properties())
                    .create();
            if (metadataFileCount(created.io(), created.location()) > 1) {
                created.updateLocation()
                        .setLocation(created.location() + "-" + UUID.randomUUID())
                        .commit();
            }
        });
    }

    @Override
    public Staged stageTable(String database, String table, WriteTarget.NewTable design) {
        Function<@Nullable String, StagedLocation> stageAt = path -> new StagedLocation(
                config,
                TableIdentifier.of(database, table),
                design.schema(),
                design.spec(),
                design.order(),
                design.properties(),
                path);
        StagedLocation location = stageAt.apply(null);
        String chosen = location.path();
        if (metadataFileCount(location.io(), chosen) > 0) {
            location = stageAt.apply(chosen + "-" + UUID.randomUUID());
        }
        TableMetadata staged = location.metadata();
        if (!staged.schema().sameSchema(design.schema()) || !staged.spec().equals(design.spec())) {
            throw new ValidationException(
                    "Cannot create table %s.%s from a query: the catalog numbers its fields in its own way. Use CREATE TABLE, and then INSERT."
                            .formatted(database, table));
        }
        Map<String, String> properties = new HashMap<>(staged.properties());
        properties.put(TableProperties.FORMAT_VERSION, Integer.toString(staged.formatVersion()));
        return new Staged(
                location, new WriteTarget.NewTable(design.schema(), design.spec(), design.order(), properties));
    }

    @Override
    public void dropTable(String database, String table, TableLocation location, Stream<TableLocation> otherTables) {
        Table stored = location.load();
        boolean keepsFiles = !OwnFiles.mayDelete(stored)
                || TableSupport.unsupportedFeature(
                                ((HasTableOperations) stored).operations().current())
                        .isPresent();
        if (catalog() instanceof RESTCatalog) {
            dropOnServer(database, table, location, stored);

        } else if (keepsFiles) {
            drop(database, table, false);
        } else {
            dropWithFiles(database, table, location, stored, otherTables);
        }
    }

    /**
     * Drops a table in a REST catalog, whose server decides what happens to the files. We request no purge if the table
     * has imported files, and we delete index files ourselves, because the server does not know them.
     */
    private void dropOnServer(String database, String table, TableLocation location, Table stored) {
        String metadata = ((HasTableOperations) stored).operations().current().metadataFileLocation();
        boolean purge = OwnFiles.mayDelete(stored) && !mayBorrowFiles(location, stored);
        drop(database, table, purge);
        try {
            List<IndexDefinition> indexes = IndexDefinition.allIn(stored.properties());
            if (purge
                    && !indexes.isEmpty()
                    && !stored.io().newInputFile(metadata).exists()) {
                indexes.forEach(index -> Index.deleteSegments(location, index));
            }
        } catch (RuntimeException e) {
            LOG.warn("Cannot delete the indexes of the dropped table under {}", location.path(), e);
        }
    }

    /**
     * Drops the table and deletes its files ourselves. Iceberg's purge would also delete imported files, and files that
     * another table needs.
     */
    private void dropWithFiles(
            String database, String table, TableLocation location, Table stored, Stream<TableLocation> otherTables) {
        OwnFiles own = OwnFiles.of(location, stored, "delete the files");
        List<NeededFiles> others = SharedFolders.tablesInside(location, otherTables).stream()
                .map(NeededFiles::ofRemaining)
                .toList();
        List<String> files = NeededFiles.ofRemaining(stored)
                .all()
                .filter(file -> others.stream().noneMatch(other -> other.contains(file, location.path())))
                .toList();
        List<IndexDefinition> indexes = IndexDefinition.allIn(stored.properties());
        drop(database, table, false);
        try {
            own.delete(files);
            indexes.forEach(index -> Index.deleteSegments(location, index));
        } catch (RuntimeException e) {
            LOG.warn("Cannot delete the files of the dropped table under {}", location.path(), e);
        }
    }

    private static boolean mayBorrowFiles(TableLocation location, Table stored) {
        try {
            return OwnFiles.borrowedBy(location, stored).findAny().isPresent();
        } catch (RuntimeException e) {
            LOG.warn("Cannot list the files of {}, so the catalog is not asked to purge them", location, e);
            return true;
        }
    }

    private void drop(String database, String table, boolean purge) {
        TableIdentifier name = TableIdentifier.of(database, table);
        if (!ask("drop table " + name, catalog -> (purge && purges(catalog, name)) || catalog.dropTable(name, false))) {
            throw new ValidationException(
                    "Cannot drop table %s: another writer has just dropped or renamed it. Check the catalog."
                            .formatted(name));
        }
    }

    /**
     * Tries to drop the table with a purge, and returns false if refused. Some servers forbid it, others require it.
     */
    private static boolean purges(Catalog catalog, TableIdentifier table) {
        try {
            return catalog.dropTable(table, true);
        } catch (ForbiddenException | BadRequestException e) {
            LOG.warn("The catalog refuses to purge {}, so its files stay", table, e);
            return false;
        }
    }

    @Override
    public boolean renameTable(String database, String table, String newName) {
        return change(
                "rename table " + database + "." + table,
                catalog -> catalog.renameTable(
                        TableIdentifier.of(database, table), TableIdentifier.of(database, newName)));
    }

    /**
     * Counts the metadata files in a folder, to detect that it is already in use. A catalog may give a new table the
     * folder of a renamed one, and each table would then treat the other's files as orphans.
     */
    private static long metadataFileCount(FileIO io, String folder) {
        try {
            return Folders.names(io, folder + "/metadata").stream()
                    .filter(name -> !Folders.isHidden(name))
                    .count();
        } catch (RuntimeException e) {
            LOG.debug("Cannot list the folder of the new table at {}", folder, e);
            return 0;
        }
    }

    private SupportsNamespaces namespaces(Catalog catalog) {
        if (catalog instanceof SupportsNamespaces namespaces) {
            return namespaces;
        }
        throw new ValidationException(
                "Invalid option 'catalog-impl': it has no namespaces. Reach its tables by connector options.");
    }

    /** Runs a change. Returns false if the catalog refuses it because a name is taken or a namespace is not empty. */
    private boolean change(String action, Consumer<Catalog> change) {
        return ask(action, catalog -> {
            try {
                change.accept(catalog);
                return true;
            } catch (AlreadyExistsException | NamespaceNotEmptyException e) {
                return false;
            }
        });
    }

    private <T> T ask(String action, Function<Catalog, T> question) {
        Catalog catalog = catalog();
        try {
            return question.apply(catalog);
        } catch (RuntimeException e) {
            throw config.failure(action, e);
        }
    }

    private synchronized Catalog catalog() {
        if (open == null) {
            open = OpenCatalog.of(config);
        }
        return open.catalog();
    }
}
