package io.flinklake.metastore;

import io.flinklake.metastore.TableLocation.Contents;
import io.flinklake.metastore.branch.BranchOperations;
import java.util.stream.Stream;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/** A branch of a table other than main. Loading it gives a table whose current snapshot is the branch's. */
record BranchLocation(TableLocation main, String branch) implements TableLocation {
    @Override
    public String path() {
        return main.path();
    }

    @Override
    public String name() {
        return main.name();
    }

    @Override
    public FileIO io() {
        return main.io();
    }

    @Override
    public boolean isPath() {
        return main.isPath();
    }

    @Override
    public Contents contents() {
        return main.contents();
    }

    @Override
    public void checkScannable() {
        main.checkScannable();
    }

    @Override
    public TableLocation at(String path) {
        return main.at(path);
    }

    @Override
    public Table load() {
        TableOperations operations = operations();
        operations.current();
        return new BaseTable(operations, toString());
    }

    @Override
    public TableOperations operations() {
        return new BranchOperations(main.operations(), branch, this::check);
    }

    @Override
    public void checkWritable() {
        main.checkWritable();
    }

    /** A table with a branch exists already. */
    @Override
    public void reserve() {}

    @Override
    public Stream<TableLocation> neighbours() {
        return main.neighbours();
    }

    @Override
    public String toString() {
        return main + " (branch " + branch + ")";
    }

    private void check(@Nullable TableMetadata state) {
        SnapshotRef ref = state == null ? null : state.ref(branch);
        if (state == null || ref == null || !ref.isBranch()) {
            throw new ValidationException(
                    "Invalid 'branch' '%s': table %s has no such branch. Its $refs table lists them, and create_branch makes one."
                            .formatted(branch, main));
        }
        Branches.checkFitsDefinition(main, state, branch);
    }
}
