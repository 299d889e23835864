package io.flinklake.sink;

import io.flinklake.index.IndexPruner;
import io.flinklake.index.IndexUse;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.scan.FilePruner;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.write.rowlevel.FilePositions;
import io.flinklake.write.rowlevel.KeySearch;
import java.util.function.Function;

/** Looks up primary keys through a secondary index, if the table has one on the key and it is the cheaper way. */
public record IndexedKeySearch(IndexUse use) implements KeySearch {
    @Override
    public FilePositions run(SnapshotScan keys, Function<FilePruner, FilePositions> lookup) {
        try (IndexPruner narrowing = new IndexPruner(keys, use, keys.leafColumns(), new ScanCounts())) {
            return lookup.apply(narrowing);
        }
    }
}
