package io.flinklake.sink;

import io.flinklake.index.IndexUse;
import io.flinklake.index.KeyNarrowing;
import io.flinklake.parquet.ScanCounts;
import io.flinklake.store.scan.IcebergTarget;
import io.flinklake.store.scan.Narrowing;
import io.flinklake.store.write.FilePositions;
import io.flinklake.store.write.KeySearch;
import java.util.function.Function;

/** Looks primary keys up in an index, where the table is not sorted by them and has one that is. */
record IndexedKeySearch(IndexUse use) implements KeySearch {
    @Override
    public FilePositions run(IcebergTarget keys, Function<Narrowing, FilePositions> lookup) {
        try (KeyNarrowing narrowing = new KeyNarrowing(keys, use, keys.leafColumns(), new ScanCounts())) {
            return lookup.apply(narrowing);
        }
    }
}
