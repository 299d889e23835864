package io.flinklake.write.rowlevel;

import io.flinklake.scan.FilePruner;
import io.flinklake.scan.SnapshotScan;
import java.util.function.Function;

/** Runs a primary key lookup with a {@link FilePruner}, such as an index, that stays open only during the lookup. */
public interface KeySearch {
    /**
     * Runs the lookup and returns the positions that it finds.
     *
     * @param keys a scan of the key columns, at the table state to search
     */
    FilePositions run(SnapshotScan keys, Function<FilePruner, FilePositions> lookup);
}
