package io.flinklake.maintenance.adopt;

import io.flinklake.commit.SnapshotCommit;
import io.flinklake.commit.TableCommitter;
import io.flinklake.commit.TableUpdate;
import io.flinklake.commit.TableUpdates;
import io.flinklake.metastore.PrimaryKeys;
import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.TableSupport;
import io.flinklake.write.plan.WritePlanner;
import io.flinklake.write.plan.WriteRestrictions;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.jspecify.annotations.Nullable;

/** Appends imported files and sets the properties needed to read them, creating the table if it does not exist. */
final class ImportCommit implements TableUpdate {
    private static final String ID = "lake.import-id";

    /** The files and table properties that one commit attempt adds. */
    public record Addition(List<DataFile> files, Map<String, String> properties) {}

    private final String id = UUID.randomUUID().toString();
    private final TableLocation location;
    private final TableOperations operations;
    private final Supplier<TableMetadata> newTable;
    private final Function<Table, Addition> check;
    private Addition last = new Addition(List.of(), Map.of());

    private ImportCommit(TableLocation location, Supplier<TableMetadata> newTable, Function<Table, Addition> check) {
        this.location = location;
        this.operations = location.operations();
        this.newTable = newTable;
        this.check = check;
    }

    /**
     * Commits the import, and returns the files that were added.
     *
     * @param newTable called only if the table does not exist
     * @param check validates the files against the table state of each attempt, and returns what to add
     */
    static List<DataFile> run(
            TableLocation location, Supplier<TableMetadata> newTable, Function<Table, Addition> check) {
        ImportCommit commit = new ImportCommit(location, newTable, check);
        TableMetadata stored = commit.operations.current();
        new TableCommitter(location.toString(), commit.operations, stored == null ? Map.of() : stored.properties())
                .commitUnchecked(commit);
        return commit.last.files();
    }

    @Override
    public boolean isAppliedIn(TableMetadata state) {
        return SnapshotCommit.isAmong(state.snapshots(), ID, id);
    }

    @Override
    public void applyTo(@Nullable TableMetadata base) {
        Table state = TableUpdates.pinned(location, operations, base, base == null ? newTable.get() : base);
        if (base != null) {
            WritePlanner.checkSupported(location.toString(), base);
            TableSupport.checkNotMoved(location, base);
            WriteRestrictions.checkInserts(
                    location.toString(),
                    base.properties(),
                    !PrimaryKeys.of(state).isEmpty());
        }
        last = check.apply(state);
        if (base == null) {
            location.reserve();
        }
        if (base == null || !last.files().isEmpty()) {
            commit(state);
        }
    }

    private void commit(Table state) {
        TableUpdates.alongWith(state, last.properties(), Set.of());
        AppendFiles append = state.newAppend();
        last.files().forEach(append::appendFile);
        append.set(ID, id);
        SnapshotCommit.commit(append);
    }
}
