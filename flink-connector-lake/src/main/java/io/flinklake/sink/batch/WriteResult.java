package io.flinklake.sink.batch;

import io.flinklake.write.WrittenFile;
import io.flinklake.write.rowlevel.RowChanges;
import java.util.List;

/** One writer's contribution to a commit. */
record WriteResult(List<WrittenFile> files, RowChanges changes) {}
