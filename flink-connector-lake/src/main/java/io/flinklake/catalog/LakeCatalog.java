package io.flinklake.catalog;

import io.flinklake.catalog.definition.DefinitionStore;
import io.flinklake.catalog.definition.Definitions;
import io.flinklake.catalog.definition.Functions;
import io.flinklake.catalog.metastore.MetadataDraft;
import io.flinklake.catalog.metastore.Metastore;
import io.flinklake.catalog.procedure.Procedures;
import io.flinklake.catalog.system.SystemTable;
import io.flinklake.io.store.StoreKind;
import io.flinklake.metastore.CatalogConfig;
import io.flinklake.metastore.MissingTableException;
import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.Warehouse;
import io.flinklake.table.ExistingTable;
import io.flinklake.table.options.CatalogOptions;
import io.flinklake.table.options.SessionSecrets;
import io.flinklake.write.plan.WriteTarget;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogDatabase;
import org.apache.flink.table.catalog.CatalogDatabaseImpl;
import org.apache.flink.table.catalog.CatalogPartitionSpec;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.CatalogView;
import org.apache.flink.table.catalog.CommonCatalogOptions;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogBaseTable;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.TableChange;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.flink.table.catalog.exceptions.DatabaseAlreadyExistException;
import org.apache.flink.table.catalog.exceptions.DatabaseNotEmptyException;
import org.apache.flink.table.catalog.exceptions.DatabaseNotExistException;
import org.apache.flink.table.catalog.exceptions.PartitionNotExistException;
import org.apache.flink.table.catalog.exceptions.ProcedureNotExistException;
import org.apache.flink.table.catalog.exceptions.TableAlreadyExistException;
import org.apache.flink.table.catalog.exceptions.TableNotExistException;
import org.apache.flink.table.factories.Factory;
import org.apache.flink.table.procedures.Procedure;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * The Flink catalog over an Iceberg catalog or a warehouse folder. The default database is physically created only with
 * its first table.
 */
public final class LakeCatalog extends CatalogBase {
    /** The database of the procedures. It holds no table, and is not listed. */
    public static final String SYSTEM_DATABASE = Procedures.DATABASE;

    private final Map<String, String> options;
    private final ClassLoader session;
    private final CatalogConfig config;
    private final SessionSecrets.Offer offer;
    private final PendingTables pending = new PendingTables();
    private final StorableTables storable = new StorableTables(this);
    private final Definitions definitions;
    private final Functions functions;
    private @Nullable Metastore metastore;

    /**
     * Creates the catalog, which connects to its metastore only when first needed.
     *
     * @param session the class loader that identifies the catalog's Flink session: see {@link SessionSecrets}
     */
    public LakeCatalog(String name, Map<String, String> options, ClassLoader session, ReadableConfig settings) {
        super(name, options.getOrDefault(CommonCatalogOptions.DEFAULT_DATABASE_KEY, "default"));

        this.session = session;
        Map<String, String> properties = new HashMap<>(options);
        Stream.of(
                        CommonCatalogOptions.CATALOG_TYPE.key(),
                        CommonCatalogOptions.DEFAULT_DATABASE_KEY,
                        CatalogOptions.NAME.key())
                .forEach(properties::remove);
        CatalogConfig written = new CatalogConfig(options.getOrDefault(CatalogOptions.NAME.key(), name), properties);
        Map<String, String> secrets = new HashMap<>(SessionSecrets.of(settings, written.name()));
        secrets.putAll(SessionSecrets.of(settings, name));
        this.config = written.with(secrets);
        this.offer = new SessionSecrets.Offer(written, config);
        this.options = Map.copyOf(options);
        this.definitions = new Definitions(name, config, this::databaseExists);
        this.functions = new Functions(config);
    }

    /**
     * Validates the options and registers the secrets. Validation is not done in the factory, because Flink prints all
     * options, including secrets, when a catalog factory fails.
     */
    @Override
    public void open() {
        checkDatabaseName(getDefaultDatabase());
        config.check();
        SessionSecrets.offer(session, getName(), offer);
    }

    @Override
    public synchronized void close() {
        SessionSecrets.withdraw(getName(), offer);
        metastore = null;
    }

    @Override
    public List<String> listDatabases() {
        return Stream.concat(Stream.of(getDefaultDatabase()), metastore().databases().stream())
                .filter(name -> !name.equals(SYSTEM_DATABASE))
                .distinct()
                .sorted()
                .toList();
    }

    @Override
    public boolean databaseExists(String name) {
        return name.equals(SYSTEM_DATABASE) || name.equals(getDefaultDatabase()) || isStored(name);
    }

    @Override
    public CatalogDatabase getDatabase(String name) throws DatabaseNotExistException {
        checkExists(name);
        Map<String, String> properties =
                new HashMap<>(isStored(name) ? metastore().properties(name) : Map.of());
        return new CatalogDatabaseImpl(properties, properties.remove(TableConverter.COMMENT));
    }

    @Override
    public void createDatabase(String name, CatalogDatabase database, boolean ignoreIfExists)
            throws DatabaseAlreadyExistException {
        checkDatabaseName(name);
        if (!metastore().createDatabase(name, properties(database)) && !ignoreIfExists) {
            throw new DatabaseAlreadyExistException(getName(), name);
        }
    }

    @Override
    public void alterDatabase(String name, CatalogDatabase database, boolean ignoreIfAbsent)
            throws DatabaseNotExistException {
        if (!ignoreIfAbsent || databaseExists(name)) {
            store(name);
            metastore().setProperties(name, properties(database));
        }
    }

    @Override
    public void dropDatabase(String name, boolean ignoreIfAbsent, boolean cascade)
            throws DatabaseNotExistException, DatabaseNotEmptyException {
        checkDatabaseName(name);
        if (!isStored(name)) {
            if (!ignoreIfAbsent) {
                checkExists(name);
            }
            return;
        }
        List<String> tables = metastore().tables(name);
        if (cascade) {
            // The other tables of this database are dropped too, so their files need no protection.
            List<String> others = neighbourhoodOf(name).stream()
                    .filter(other -> !other.equals(name))
                    .toList();
            List<TableLocation> staying = tablesIn(others).toList();
            tables.forEach(table ->
                    metastore().dropTable(name, table, location(new ObjectPath(name, table)), staying.stream()));
            definitions.dropAll(name);
            functions.names(name).forEach(function -> functions.drop(new ObjectPath(name, function)));
        }
        if (!cascade
                && !(tables.isEmpty()
                        && definitions.names(name).isEmpty()
                        && functions.names(name).isEmpty())) {
            throw new DatabaseNotEmptyException(getName(), name);
        }
        if (!metastore().dropDatabase(name)) {
            throw new DatabaseNotEmptyException(
                    getName(),
                    name,
                    new CatalogException(
                            "It has no table left, but other entries: files that a dropped table has kept, or what another engine has stored there. Delete those first."));
        }
    }

    @Override
    public List<String> listProcedures(String database) throws DatabaseNotExistException {
        checkExists(database);
        return database.equals(SYSTEM_DATABASE) ? Procedures.names() : List.of();
    }

    @Override
    public Procedure getProcedure(ObjectPath name) throws ProcedureNotExistException {
        return Procedures.find(name.getObjectName(), new ProcedureTables(this, withSecrets()))
                .filter(found -> name.getDatabaseName().equals(SYSTEM_DATABASE))
                .orElseThrow(() -> new ProcedureNotExistException(getName(), name));
    }

    @Override
    public List<String> listTables(String database) throws DatabaseNotExistException {
        checkExists(database);
        return isStored(database)
                ? Stream.concat(metastore().tables(database).stream(), definitions.names(database).stream())
                        .distinct()
                        .sorted()
                        .toList()
                : List.of();
    }

    @Override
    public List<String> listViews(String database) throws DatabaseNotExistException {
        checkExists(database);
        return isStored(database) ? definitions.views(database) : List.of();
    }

    @Override
    public List<String> listMaterializedTables(String database) throws DatabaseNotExistException {
        return listTables(database).stream()
                .filter(table -> isMaterialized(new ObjectPath(database, table)))
                .toList();
    }

    @Override
    public boolean tableExists(ObjectPath path) {
        return isStored(path) || isSystemTable(path) || storeOf(path).isPresent();
    }

    @Override
    public Optional<Factory> getFactory() {
        return PendingTables.stagingProbeFactory().or(() -> Optional.of(new CatalogTableFactory(this)));
    }

    /** Lets a session's tables find this catalog's secrets. Flink may use one catalog in sessions that did not create it. */
    public void offerSecretsTo(ClassLoader other) {
        SessionSecrets.offer(other, getName(), offer);
    }

    /** The location of a path, which is reached with this catalog's options for object stores. */
    TableLocation atPath(String path) {
        return TableLocation.ofPath(path, config.properties());
    }

    /** Sets those options in a session, for the table at a path. */
    void shareStorageOptions(TableConfig other, String path) {
        config.properties().forEach((name, value) -> {
            if (StoreKind.isOption(name)) {
                other.set(SessionSecrets.option(SessionSecrets.bucketOf(path), name), value);
            }
        });
    }

    @Override
    public CatalogBaseTable getTable(ObjectPath path) throws TableNotExistException {
        Optional<CatalogTable> unstored = pending.take(path);
        if (unstored.isPresent()) {
            return unstored.get();
        }
        Optional<Table> stored = load(path);
        if (stored.isPresent()) {
            return Materialization.restore(
                    TableConverter.current(stored.get(), locationOptions(path)),
                    stored.get().properties());
        }
        Optional<SystemTable> system = SystemTable.of(path).filter(table -> isStored(table.base()));
        if (system.isEmpty()) {
            return Optional.of(path)
                    .filter(LakeCatalog::isLegal)
                    .flatMap(definitions::find)
                    .orElseThrow(() -> new TableNotExistException(getName(), path));
        }
        ObjectPath base = system.get().base();
        Table table = location(base).load();
        return system.get()
                .declare(
                        table,
                        TableConverter.current(table, Map.of())
                                .getUnresolvedSchema()
                                .getColumns(),
                        locationOptions(base));
    }

    @Override
    public CatalogBaseTable getTable(ObjectPath path, long timestamp) throws TableNotExistException {
        if (storeOf(path).flatMap(store -> store.find(path)).orElse(null) instanceof CatalogView) {
            throw new ValidationException(
                    "Cannot read view %s FOR SYSTEM_TIME AS OF: Flink has no time travel for a catalog's views. Put the clause on the tables in its query, or on a temporary view of it."
                            .formatted(path));
        }
        isStored(path, false);
        return TableConverter.asOf(location(path).load(), locationOptions(path), timestamp);
    }

    @Override
    public void createTable(ObjectPath path, CatalogBaseTable table, boolean ignoreIfExists)
            throws TableAlreadyExistException, DatabaseNotExistException {
        boolean replaces = CallingStatement.REPLACE_TABLE.isBeingPrepared();
        if (Definitions.covers(table) || storeOf(path).isPresent()) {
            createDefinition(path, table, ignoreIfExists, replaces);
            return;
        }
        ResolvedCatalogTable declared = storable.withoutInheritedDataPath(path, storable.check(path, table));
        if (replaces && isMaterialized(path)) {
            throw new ValidationException(
                    "Cannot replace %s: it is a materialized table. Alter its query, or drop it first."
                            .formatted(path));
        } else if (replaces && isStored(path)) {
            pending.offer(
                    path,
                    PendingReplacement.of(identifier(path), location(path), StorableTables.withConnector(declared)));
        } else if ((replaces || CallingStatement.CREATE_TABLE_AS.isBeingPrepared()) && !isStored(path)) {
            checkTableName(path);
            store(path.getDatabaseName());
            pending.offer(path, new PendingCreation(this, path, StorableTables.withConnector(declared)));
        } else if (ignoreIfExists && CallingStatement.CREATE_TABLE_AS.isBeingPrepared()) {
            pending.offer(
                    path,
                    new ExistingTable(TableConverter.current(location(path).load(), locationOptions(path))));
        } else if (!create(
                        path,
                        TableConverter.toNewTable(
                                identifier(path), declared, Materialization.toProperties(path, table)))
                && !ignoreIfExists) {
            throw new TableAlreadyExistException(getName(), path);
        }
    }

    /** Creates a view or a table of another connector, unless the name is taken. */
    private void createDefinition(ObjectPath path, CatalogBaseTable table, boolean ignoreIfExists, boolean replaces)
            throws TableAlreadyExistException, DatabaseNotExistException {
        checkTableName(path);
        store(path.getDatabaseName());
        boolean isTaken = tableExists(path);
        if (isTaken && (replaces || (ignoreIfExists && CallingStatement.CREATE_TABLE_AS.isBeingPrepared()))) {
            throw new ValidationException(
                    "Cannot create %s from a query: the name is taken, and only a lake table can be kept or replaced by one. Drop it first."
                            .formatted(path));
        } else if ((isTaken || !definitions.create(path, (ResolvedCatalogBaseTable<?>) table)) && !ignoreIfExists) {
            throw new TableAlreadyExistException(getName(), path);
        }
    }

    @Override
    public void dropTable(ObjectPath path, boolean ignoreIfAbsent) throws TableNotExistException {
        Optional<DefinitionStore> store = storeOf(path);
        if ((store.isPresent() || isStored(path, ignoreIfAbsent))
                && !CallingStatement.REPLACE_TABLE.isBeingPrepared()) {
            store.ifPresentOrElse(found -> found.drop(path), () -> drop(path));
        }
    }

    @Override
    public void renameTable(ObjectPath path, String newName, boolean ignoreIfAbsent)
            throws TableNotExistException, TableAlreadyExistException {
        ObjectPath target = new ObjectPath(path.getDatabaseName(), newName);
        checkTableName(target);
        Optional<DefinitionStore> store = storeOf(path);
        if (store.isEmpty() && !isStored(path, ignoreIfAbsent)) {
            return;
        } else if (isMaterialized(path)) {
            throw new ValidationException(
                    "Cannot rename %s: it is a materialized table, whose refresh knows it by this name. Create another, and drop it."
                            .formatted(path));
        }
        if (tableExists(target)) {
            throw new TableAlreadyExistException(getName(), target);
        }
        store.flatMap(found -> found.find(path)).ifPresent(definition -> definitions.checkNoCycle(target, definition));
        if (!store.map(found -> found.rename(path, target))
                .orElseGet(() -> metastore().renameTable(path.getDatabaseName(), path.getObjectName(), newName))) {
            throw new TableAlreadyExistException(getName(), target);
        }
    }

    @Override
    public void alterTable(ObjectPath path, CatalogBaseTable table, boolean ignoreIfAbsent) {
        DefinitionStore store = storeOf(path)
                .orElseThrow(() -> new ValidationException(
                        "Cannot replace the definition of %s: a renamed column would look like a new one. Use ALTER TABLE."
                                .formatted(path)));
        if (!Definitions.covers(table) || store.find(path).orElseThrow().getTableKind() != table.getTableKind()) {
            throw new ValidationException(
                    "Cannot alter %s into another kind of table. Drop it, and create it again.".formatted(path));
        }
        definitions.checkNoCycle(path, table);
        store.replace(path, (ResolvedCatalogBaseTable<?>) table);
    }

    @Override
    public void alterTable(ObjectPath path, CatalogBaseTable table, List<TableChange> changes, boolean ignoreIfAbsent)
            throws TableNotExistException {
        if (storeOf(path).isPresent()) {
            alterTable(path, table, ignoreIfAbsent);
        } else if (isStored(path, ignoreIfAbsent)) {
            TableLocation location = location(path);
            MetadataDraft.commit(
                    location,
                    new Alteration(
                            identifier(path),
                            location,
                            storable.check(path, table),
                            changes,
                            Materialization.toProperties(path, table))::applyTo);
        }
    }

    @Override
    public List<CatalogPartitionSpec> listPartitions(ObjectPath path) throws TableNotExistException {
        return partitions(path).list(Map.of());
    }

    @Override
    public List<CatalogPartitionSpec> listPartitions(ObjectPath path, CatalogPartitionSpec spec)
            throws TableNotExistException {
        return partitions(path).list(spec.getPartitionSpec());
    }

    @Override
    public void dropPartition(ObjectPath path, CatalogPartitionSpec spec, boolean ignoreIfAbsent)
            throws PartitionNotExistException {
        if (!(isStored(path)
                        && new Partitions(identifier(path).asSummaryString(), location(path))
                                .drop(spec.getPartitionSpec()))
                && !ignoreIfAbsent) {
            throw new PartitionNotExistException(getName(), path, spec);
        }
    }

    private Partitions partitions(ObjectPath path) throws TableNotExistException {
        isStored(path, false);
        return new Partitions(identifier(path).asSummaryString(), location(path));
    }

    void drop(ObjectPath path) {
        String database = path.getDatabaseName();
        metastore().dropTable(database, path.getObjectName(), location(path), tablesIn(neighbourhoodOf(database)));
    }

    /**
     * Returns the databases that a DROP searches for tables which share files with the dropped one. In a remote catalog
     * that is only the same database, because loading all its tables would take too long.
     */
    private List<String> neighbourhoodOf(String database) {
        return config.isFileSystem() ? metastore().databases() : List.of(database);
    }

    Stream<TableLocation> tablesIn(List<String> databases) {
        return databases.stream().flatMap(database -> metastore().locations(database));
    }

    /** Creates the table, and its database if that is the default one. Returns false if the name is taken. */
    boolean create(ObjectPath path, WriteTarget.NewTable design) throws DatabaseNotExistException {
        checkTableName(path);
        store(path.getDatabaseName());
        return !isStored(path)
                && storeOf(path).isEmpty()
                && metastore().createTable(path.getDatabaseName(), path.getObjectName(), design);
    }

    /** Returns the options, including secrets, that open the same catalog in another session. */
    private Map<String, String> withSecrets() {
        Map<String, String> all = new HashMap<>(options);
        all.putAll(config.properties());
        return all;
    }

    private boolean isStored(String database) {
        return !database.equals(SYSTEM_DATABASE)
                && Warehouse.isLegal(database)
                && metastore().hasDatabase(database);
    }

    boolean isStored(ObjectPath path) {
        return isLegal(path) && metastore().hasTable(path.getDatabaseName(), path.getObjectName());
    }

    /** Loads a table without first asking whether it exists, which would be a request of its own. */
    private Optional<Table> load(ObjectPath path) {
        try {
            return isLegal(path) ? Optional.of(location(path).load()) : Optional.empty();
        } catch (MissingTableException e) {
            return Optional.empty();
        }
    }

    /** The store of a view or of another connector's table. An Iceberg table of the same name hides it. */
    private Optional<DefinitionStore> storeOf(ObjectPath path) {
        return isLegal(path) && !isStored(path) ? definitions.storeOf(path) : Optional.empty();
    }

    private boolean isMaterialized(ObjectPath path) {
        return load(path)
                .filter(table -> Materialization.isIn(table.properties()))
                .isPresent();
    }

    private boolean isSystemTable(ObjectPath path) {
        return SystemTable.of(path).filter(system -> isStored(system.base())).isPresent();
    }

    private static boolean isLegal(ObjectPath path) {
        return !path.getDatabaseName().equals(SYSTEM_DATABASE)
                && Warehouse.isLegal(path.getDatabaseName())
                && Warehouse.isLegal(path.getObjectName());
    }

    private boolean isStored(ObjectPath path, boolean mayBeAbsent) throws TableNotExistException {
        if (isStored(path)) {
            return true;
        }
        if (tableExists(path)) {
            throw new ValidationException("Cannot change %s or read its past: it is %s."
                    .formatted(
                            path,
                            isSystemTable(path)
                                    ? "a system table. Name the table itself"
                                    : "a view, or a table of another connector. Name a lake table"));
        }
        if (!mayBeAbsent) {
            throw new TableNotExistException(getName(), path);
        }
        return false;
    }

    @Override
    Functions functions() {
        return functions;
    }

    @Override
    void store(String database) throws DatabaseNotExistException {
        checkDatabaseName(database);
        checkExists(database);
        if (!isStored(database)) {
            metastore().createDatabase(database, Map.of());
        }
    }

    private void checkExists(String database) throws DatabaseNotExistException {
        if (!databaseExists(database)) {
            throw new DatabaseNotExistException(getName(), database);
        }
    }

    private static void checkDatabaseName(String name) {
        if (Warehouse.checked(name).equals(SYSTEM_DATABASE)) {
            throw new ValidationException("Invalid database 'sys': it is reserved for procedures. Choose another.");
        }
    }

    private static void checkTableName(ObjectPath path) {
        Warehouse.checked(path.getObjectName());
        if (SystemTable.of(path).isPresent()) {
            throw new ValidationException("Invalid name '%s': it is that of a system table. Choose another ending."
                    .formatted(path.getObjectName()));
        }
    }

    private static Map<String, String> properties(CatalogDatabase database) {
        Map<String, String> properties = new HashMap<>(database.getProperties());
        if (database.getComment() != null) {
            properties.put(TableConverter.COMMENT, database.getComment());
        }
        return properties;
    }

    TableLocation location(ObjectPath path) {
        return TableLocation.inCatalog(config, path.getDatabaseName(), path.getObjectName());
    }

    Map<String, String> locationOptions(ObjectPath path) {
        return CatalogOptions.of(getName(), offer, path.getDatabaseName(), path.getObjectName());
    }

    ObjectIdentifier identifier(ObjectPath path) {
        return ObjectIdentifier.of(getName(), path.getDatabaseName(), path.getObjectName());
    }

    synchronized Metastore metastore() {
        if (metastore == null) {
            metastore = Metastore.of(config);
        }
        return metastore;
    }
}
