package io.flinklake.write.rowlevel;

import io.flinklake.scan.FilePruner;
import io.flinklake.scan.SnapshotScan;
import java.util.function.Function;

/** Runs a look-up of keys with whatever narrows it, which lives only as long as the look-up. */
public interface KeySearch {
    /** Takes the key's columns, in the state of the table that is searched. */
    FilePositions run(SnapshotScan keys, Function<FilePruner, FilePositions> lookup);
}
