package io.flinklake.metastore.branch;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.LakeInternals;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.encryption.EncryptionManager;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.jspecify.annotations.Nullable;

/**
 * Presents a table with one of its branches as the main branch, and applies commits to that branch. Only rows, tags and
 * properties can be changed this way. Expiry in particular must see the table as it is.
 */
@SuppressWarnings("ReferenceEquality") // Iceberg compares table metadata by identity.
public final class BranchOperations implements TableOperations {
    /** The name under which the real main branch appears. No other branch may have it. */
    public static final String REAL_MAIN = "lake-main";

    private final TableOperations table;
    private final String branch;
    private final Consumer<@Nullable TableMetadata> check;
    private @Nullable TableMetadata stored;
    private @Nullable TableMetadata view;

    /**
     * Wraps a table's operations.
     *
     * @param check throws unless a state of the table has the branch, and the branch can be used
     */
    public BranchOperations(TableOperations table, String branch, Consumer<@Nullable TableMetadata> check) {
        this.table = table;
        this.branch = branch;
        this.check = check;
    }

    @Override
    public synchronized TableMetadata current() {
        return viewOf(table.current());
    }

    @Override
    public synchronized TableMetadata refresh() {
        return viewOf(table.refresh());
    }

    @Override
    public synchronized void commit(TableMetadata base, TableMetadata next) {
        if (base == next) {
            return;
        } else if (base != view) {
            throw new CommitFailedException("Cannot commit to branch %s: another writer committed first", branch);
        }
        TableMetadata.Builder changed = TableMetadata.buildFrom(stored);
        next.changes().forEach(update -> apply(update, changed));
        table.commit(stored, changed.build());
    }

    @Override
    public FileIO io() {
        return table.io();
    }

    @Override
    public EncryptionManager encryption() {
        return table.encryption();
    }

    @Override
    public String metadataFileLocation(String name) {
        return table.metadataFileLocation(name);
    }

    @Override
    public LocationProvider locationProvider() {
        return table.locationProvider();
    }

    @Override
    public TableOperations temp(TableMetadata uncommitted) {
        return table.temp(uncommitted);
    }

    private void apply(MetadataUpdate update, TableMetadata.Builder changed) {
        if (update instanceof MetadataUpdate.SetSnapshotRef ref && ref.name().equals(SnapshotRef.MAIN_BRANCH)) {
            changed.setBranchSnapshot(ref.snapshotId(), branch);
        } else if (update instanceof MetadataUpdate.SetProperties set) {
            set.updated()
                    .forEach((name, value) ->
                            changed.setProperties(Map.of(BranchProperties.storedName(name, branch), value)));
        } else if (update instanceof MetadataUpdate.RemoveProperties removal) {
            for (String name : removal.removed()) {
                // Without a list of its own, the branch would have main's tombstones again.
                if (name.startsWith(BranchProperties.TOMBSTONES)) {
                    changed.setProperties(Map.of(BranchProperties.storedName(name, branch), ""));
                } else {
                    changed.removeProperties(Set.of(BranchProperties.storedName(name, branch)));
                }
            }
        } else if (update instanceof MetadataUpdate.AddSnapshot
                || update instanceof MetadataUpdate.SetSnapshotRef
                || (update instanceof MetadataUpdate.RemoveSnapshotRef ref
                        && !ref.name().equals(SnapshotRef.MAIN_BRANCH))) {
            update.applyTo(changed);
        } else {
            throw new ValidationException(
                    "Cannot change the table through its branch '%s': this change concerns all branches. Leave the option 'branch' out."
                            .formatted(branch));
        }
    }

    private TableMetadata viewOf(@Nullable TableMetadata state) {
        if (view == null || state != stored) {
            check.accept(state);
            Map<String, SnapshotRef> refs = new HashMap<>(requireNonNull(state).refs());
            SnapshotRef main = refs.put(SnapshotRef.MAIN_BRANCH, requireNonNull(refs.remove(branch)));
            if (main != null) {
                refs.put(REAL_MAIN, main);
            }
            view = LakeInternals.withRefs(state, refs, BranchProperties.seenBy(branch, state.properties()));
            stored = state;
        }
        return view;
    }
}
