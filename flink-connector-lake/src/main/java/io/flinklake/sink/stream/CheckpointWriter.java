package io.flinklake.sink.stream;

import java.io.IOException;
import org.apache.flink.table.data.RowData;

/** Turns the rows that one subtask receives between two checkpoints into files. */
sealed interface CheckpointWriter extends AutoCloseable permits RowWriter, MergingWriter {
    void add(RowData row) throws IOException;

    /** Finishes the files for the rows since the last flush. */
    CheckpointFiles flush(long checkpointId) throws IOException, InterruptedException;

    default void checkpointCompleted(long checkpointId) {}
}
