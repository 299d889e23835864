package io.flinklake.parquet.column;

import io.flinklake.vector.LeafVector;
import org.jspecify.annotations.Nullable;

/**
 * One stored column's part of a batch.
 *
 * @param values a slot for each element of the innermost list, or for each row if there is none
 * @param levels null where nothing needs them
 */
record LeafEntries(LeafVector values, @Nullable EntryLevels levels) {}
