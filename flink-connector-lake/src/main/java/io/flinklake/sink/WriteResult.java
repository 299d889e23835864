package io.flinklake.sink;

import io.flinklake.store.write.RowChanges;
import io.flinklake.store.write.WrittenFile;
import java.util.List;

/** One writer's share of a commit. */
record WriteResult(List<WrittenFile> files, RowChanges changes) {}
