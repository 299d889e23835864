package io.flinklake.maintenance.adopt;

import io.flinklake.commit.CommitAttempt;
import io.flinklake.commit.Commits;
import io.flinklake.commit.SnapshotCommit;
import io.flinklake.metastore.PrimaryKeys;
import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.TableSupport;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.plan.WritePlanner;
import io.flinklake.write.plan.WriteRestrictions;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.flink.table.api.TableException;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.exceptions.CommitStateUnknownException;

/** Appends files that others wrote, with the properties by which they are read, and creates the table if need be. */
final class ImportCommit {
    private static final String ID = "lake.import-id";

    /** What one try adds. */
    public record Addition(List<DataFile> files, Map<String, String> properties) {}

    private final String id = UUID.randomUUID().toString();
    private final TableLocation location;
    private final Function<Table, Addition> check;
    private Addition last = new Addition(List.of(), Map.of());

    private ImportCommit(TableLocation location, Function<Table, Addition> check) {
        this.location = location;
        this.check = check;
    }

    /**
     * Returns the files that were added.
     *
     * @param newTable asked only if there is no table
     * @param check holds the files to the state that a try commits on
     */
    static List<DataFile> run(
            TableLocation location, Supplier<TableMetadata> newTable, Function<Table, Addition> check) {
        ImportCommit commit = new ImportCommit(location, check);
        TableOperations operations = location.operations();
        if (operations.current() != null || !commit.create(operations, newTable.get())) {
            commit.append();
        }
        return commit.last.files();
    }

    /** False if another writer created the table first, or may have. */
    private boolean create(TableOperations operations, TableMetadata fresh) {
        Table state = new BaseTable(
                new CommitAttempt(
                        operations, null, fresh, WritePlan.dataFolder(location, fresh.properties()), Map.of()),
                location.toString());
        last = check.apply(state);
        location.reserve();
        try {
            commit(state);
            return true;
        } catch (CommitAttempt.LostRace e) {
            return false;
        } catch (CommitStateUnknownException e) {
            if (operations.refresh() == null) {
                throw new TableException(
                        "Cannot tell whether the import created %s. Run it again.".formatted(location), e);
            }
            return false;
        }
    }

    private void append() {
        Commits.retrying(location, "add to the files", state -> {
            TableMetadata metadata = ((HasTableOperations) state).operations().current();
            if (!SnapshotCommit.isAmong(metadata.snapshots(), ID, id)) {
                WritePlanner.checkSupported(location.toString(), metadata);
                TableSupport.checkNotMoved(location, metadata);
                WriteRestrictions.checkInserts(
                        location.toString(),
                        metadata.properties(),
                        !PrimaryKeys.of(state).isEmpty());
                last = check.apply(state);
                if (!last.files().isEmpty()) {
                    commit(state);
                }
            }
            return state;
        });
    }

    private void commit(Table state) {
        Commits.alongWith(state, last.properties(), Set.of());
        AppendFiles append = state.newAppend();
        last.files().forEach(append::appendFile);
        append.set(ID, id);
        SnapshotCommit.commit(append);
    }
}
