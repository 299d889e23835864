package io.flinklake.store.write;

import io.flinklake.store.scan.IcebergTarget;
import io.flinklake.store.scan.Narrowing;
import java.util.function.Function;

/** Runs a look-up of keys with whatever narrows it, which lives only as long as the look-up. */
public interface KeySearch {
    /** Takes the key's columns, in the state of the table that is searched. */
    FilePositions run(IcebergTarget keys, Function<Narrowing, FilePositions> lookup);
}
