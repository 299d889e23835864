package io.flinklake.metastore;

import io.flinklake.secret.Secrets;
import java.lang.ref.Reference;
import java.util.function.Supplier;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.encryption.EncryptionManager;
import org.apache.iceberg.exceptions.CleanableFailure;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.jspecify.annotations.Nullable;

/**
 * Wraps a catalog's table operations, so that a commit applies only to its exact base state, and a definite failure is
 * distinguished from an unknown outcome.
 */
final class CatalogTableOperations implements TableOperations {
    private final String name;
    private final CatalogConfig config;
    private final OpenCatalog catalog;
    private final TableOperations table;

    CatalogTableOperations(String name, CatalogConfig config, OpenCatalog catalog, TableOperations table) {
        this.name = name;
        this.config = config;
        this.catalog = catalog;
        this.table = table;
    }

    @Override
    public synchronized TableMetadata current() {
        return read(table::current);
    }

    @Override
    public synchronized TableMetadata refresh() {
        return read(table::refresh);
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // Iceberg compares table metadata by identity.
    public synchronized void commit(@Nullable TableMetadata base, TableMetadata next) {
        if (base == next) {
            return;
        }
        // The REST protocol cannot assert table properties, so refresh to detect a concurrent change to them.
        if (base != refresh()) {
            throw new CommitFailedException("Cannot commit to %s: another writer committed first", name);
        }
        RenameFence.check(name, base, next);
        try {
            PinnedRestCommits.run(base, () -> table.commit(base, next));
        } catch (CommitFailedException e) {
            if (!tookEffect(base, next)) {
                throw e;
            }
        } catch (CommitStateUnknownException e) {
            throw e;
        } catch (RuntimeException e) {
            RuntimeException failure = config.failure("commit to " + name, e);
            if (e instanceof CleanableFailure) {
                throw Secrets.containsSecret(e, config.properties()) ? failure : e;
            }
            // The outcome is unknown: a connection can break after the catalog has accepted the commit.
            throw new CommitStateUnknownException(failure);
        } finally {
            Reference.reachabilityFence(catalog);
        }
    }

    @Override
    public FileIO io() {
        return CatalogFileIO.plain(table.io());
    }

    @Override
    public EncryptionManager encryption() {
        return table.encryption();
    }

    @Override
    public String metadataFileLocation(String file) {
        return table.metadataFileLocation(file);
    }

    @Override
    public LocationProvider locationProvider() {
        return table.locationProvider();
    }

    @Override
    public TableOperations temp(TableMetadata uncommitted) {
        return table.temp(uncommitted);
    }

    /**
     * Whether a commit that reported a conflict succeeded after all. A client that loses a reply may resend the commit,
     * which then conflicts with itself. If we reported that failure, Iceberg would delete the manifests of the snapshot
     * that it has just committed.
     */
    private boolean tookEffect(@Nullable TableMetadata base, TableMetadata next) {
        Snapshot made = TableSupport.addedSnapshot(base, next);
        try {
            if (made == null) {
                return false;
            }
            TableMetadata now = refresh();
            return now != null && now.snapshot(made.snapshotId()) != null;
        } catch (RuntimeException e) {
            throw new CommitStateUnknownException(e);
        }
    }

    private TableMetadata read(Supplier<TableMetadata> state) {
        try {
            return state.get();
        } catch (NoSuchTableException e) {
            throw new ValidationException(
                    "Cannot go on with table %s: it was dropped or renamed while in use. Run the statement again.",
                    name);
        } catch (RuntimeException e) {
            throw config.failure("load table " + name, e);
        } finally {
            Reference.reachabilityFence(catalog);
        }
    }
}
