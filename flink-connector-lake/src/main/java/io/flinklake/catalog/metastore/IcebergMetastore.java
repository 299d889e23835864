package io.flinklake.catalog.metastore;

import io.flinklake.index.Index;
import io.flinklake.index.IndexDefinition;
import io.flinklake.io.Folders;
import io.flinklake.metastore.CatalogConfig;
import io.flinklake.metastore.CatalogFileIO;
import io.flinklake.metastore.OpenCatalog;
import io.flinklake.metastore.OwnFiles;
import io.flinklake.metastore.RenameFence;
import io.flinklake.metastore.SharedFolders;
import io.flinklake.metastore.StagedLocation;
import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.TableSupport;
import io.flinklake.schema.HistoryDefaults;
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
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.aws.glue.GlueCatalog;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NamespaceNotEmptyException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps databases as the namespaces of an Iceberg catalog, which is opened when first needed. */
public final class IcebergMetastore implements Metastore {
    private static final Logger LOG = LoggerFactory.getLogger(IcebergMetastore.class);

    /** The prefix of our own table properties. */
    private static final String OURS = "lake.";

    private final CatalogConfig config;
    private @Nullable OpenCatalog open;

    public IcebergMetastore(CatalogConfig config) {
        this.config = config;
    }

    @Override
    public List<String> databases() {
        return ask(
                "list databases",
                catalog -> beneath(namespaces(catalog), Namespace.empty())
                        .map(Namespace::toString)
                        .toList());
    }

    private Stream<Namespace> beneath(SupportsNamespaces catalog, Namespace parent) {
        // A server without nested namespaces may ignore the parent, or refuse it.
        try {
            return (parent.isEmpty() ? catalog.listNamespaces() : catalog.listNamespaces(parent))
                    .stream()
                            .filter(child -> child.length() > parent.length()
                                    && List.of(child.levels())
                                            .subList(0, parent.length())
                                            .equals(List.of(parent.levels())))
                            .flatMap(child -> Stream.concat(
                                    Stream.of(child),
                                    catalog instanceof RESTCatalog || catalog instanceof JdbcCatalog
                                            ? beneath(catalog, child)
                                            : Stream.empty()));
        } catch (BadRequestException
                | IllegalArgumentException
                | ForbiddenException
                | NoSuchNamespaceException
                | UnsupportedOperationException e) {
            if (parent.isEmpty()) {
                throw e;
            }
            return Stream.empty();
        }
    }

    @Override
    public boolean hasDatabase(String database) {
        return ask("look for database " + database, catalog -> {
            try {
                return namespaces(catalog).namespaceExists(open().namespace(database));
            } catch (org.apache.iceberg.exceptions.ValidationException e) {
                // Glue allows no such name. Flink tries the first part of any table's name as a database.
                return false;
            }
        });
    }

    @Override
    public Map<String, String> properties(String database) {
        return ask(
                "load database " + database,
                catalog -> namespaces(catalog).loadNamespaceMetadata(open().namespace(database)));
    }

    @Override
    public boolean createDatabase(String database, Map<String, String> properties) {
        // The REST client looks for a null key, which an immutable map refuses.
        return change(
                "create database " + database,
                catalog -> namespaces(catalog).createNamespace(open().namespace(database), new HashMap<>(properties)));
    }

    @Override
    public void setProperties(String database, Map<String, String> properties) {
        Set<String> removed = new HashSet<>(properties(database).keySet());
        removed.removeAll(properties.keySet());
        change("alter database " + database, catalog -> {
            if (!properties.isEmpty()) {
                namespaces(catalog).setProperties(open().namespace(database), properties);
            }
            if (!removed.isEmpty()) {
                namespaces(catalog).removeProperties(open().namespace(database), removed);
            }
        });
    }

    @Override
    public boolean dropDatabase(String database) {
        return change(
                "drop database " + database, catalog -> namespaces(catalog).dropNamespace(open().namespace(database)));
    }

    @Override
    public List<String> tables(String database) {
        return ask(
                "list the tables of " + database,
                catalog -> catalog.listTables(open().namespace(database)).stream()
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
                catalog -> catalog.tableExists(open().identifier(database, table)));
    }

    @Override
    public boolean createTable(String database, String table, WriteTarget.NewTable design) {
        return change("create table " + database + "." + table, catalog -> {
            Table created = withAcceptedProperties(
                    database, table, design, wanted -> wanted.builderIn(open()).create());
            List<String> dropped = droppedProperties(design, created.properties());
            if (!dropped.isEmpty()) {
                drop(database, table, true);
                throw new ValidationException(
                        "the catalog does not store the properties %s, which the table needs. Have it allow them"
                                .formatted(dropped));
            }
            if (metadataFileCount(CatalogFileIO.plain(created.io()), created.location()) > 1) {
                created.updateLocation()
                        .setLocation(created.location() + "-" + UUID.randomUUID())
                        .commit();
            }
        });
    }

    /** Each process of a job stages the table anew, so a REST server must give it the same folder when asked to. */
    @Override
    public boolean canStage(String database, String table, WriteTarget.NewTable design) {
        try {
            if (!(catalog() instanceof RESTCatalog)) {
                return true;
            }
            StagedLocation.Design wanted = designOf(database, table, design, design.properties());
            TableMetadata first = new StagedLocation(config, wanted, null).metadata();
            return droppedProperties(design, first.properties()).isEmpty()
                    && new StagedLocation(config, wanted, first.location())
                            .metadata()
                            .location()
                            .equals(first.location());
        } catch (TableException e) {
            LOG.info(
                    "The catalog does not stage {}.{}, so the table is created before its rows are written",
                    database,
                    table,
                    e);
            return false;
        }
    }

    /** Tries again without our defaults for old metadata files, which a server that manages those files may refuse. */
    private static <T> T withAcceptedProperties(
            String database, String table, WriteTarget.NewTable design, Function<StagedLocation.Design, T> creation) {
        Map<String, String> needed = PropertyUtil.filterProperties(
                design.properties(),
                name -> name.startsWith(OURS) || !HistoryDefaults.isDefault(design.properties(), name));
        try {
            return creation.apply(designOf(database, table, design, design.properties()));
        } catch (BadRequestException | IllegalArgumentException | ForbiddenException e) {
            if (needed.equals(design.properties())) {
                throw e;
            }
            return creation.apply(designOf(database, table, design, needed));
        }
    }

    private static StagedLocation.Design designOf(
            String database, String table, WriteTarget.NewTable design, Map<String, String> properties) {
        return new StagedLocation.Design(database, table, design.schema(), design.spec(), design.order(), properties);
    }

    private static List<String> droppedProperties(WriteTarget.NewTable design, Map<String, String> stored) {
        return design.properties().keySet().stream()
                .filter(name -> name.startsWith(OURS) && !stored.containsKey(name))
                .sorted()
                .toList();
    }

    @Override
    public Staged stageTable(String database, String table, WriteTarget.NewTable design) {
        Function<@Nullable String, StagedLocation> stageAt =
                path -> new StagedLocation(config, designOf(database, table, design, design.properties()), path);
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
        List<String> files =
                SharedFolders.filesOnlyOf(location, stored, SharedFolders.tablesInside(location, otherTables));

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
        TableIdentifier name = open().identifier(database, table);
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
        if (!(catalog() instanceof GlueCatalog)) {
            return rename(database, table, newName);
        }
        if (hasTable(database, newName)) {
            return false;
        }
        TableLocation old = TableLocation.inCatalog(config, database, table);
        if (!(database + "." + table).equals(old.load().properties().get(RenameFence.PROPERTY))) {
            MetadataDraft.commit(
                    old,
                    draft -> draft.updateProperties()
                            .set(RenameFence.PROPERTY, database + "." + table)
                            .commit());
        }
        boolean renamed = false;
        try {
            renamed = rename(database, table, newName);
            return renamed;
        } finally {
            // After a failure that left both names, the old one stays fenced.
            if (renamed || !hasTable(database, newName)) {
                MetadataDraft.commit(
                        TableLocation.inCatalog(config, database, renamed ? newName : table),
                        draft -> draft.updateProperties()
                                .remove(RenameFence.PROPERTY)
                                .commit());
            }
        }
    }

    private boolean rename(String database, String table, String newName) {
        return change(
                "rename table " + database + "." + table,
                catalog ->
                        catalog.renameTable(open().identifier(database, table), open().identifier(database, newName)));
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

    private Catalog catalog() {
        return open().catalog();
    }

    private synchronized OpenCatalog open() {
        if (open == null) {
            open = OpenCatalog.of(config);
        }
        return open;
    }
}
