package io.flinklake.source.lookup;

import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.file.FileTask;
import io.flinklake.vector.Batch;
import io.flinklake.vector.VectorRow;
import java.util.Iterator;
import org.apache.flink.api.common.io.GenericInputFormat;
import org.apache.flink.api.common.io.NonParallelInput;
import org.apache.flink.core.io.GenericInputSplit;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** Reads all rows for Flink's full lookup cache, which takes only an input format. Each load sees the table anew. */
@SuppressWarnings("NullAway.Init") // Flink calls open() first.
public final class FullTableInput extends GenericInputFormat<RowData> implements NonParallelInput {
    private static final long serialVersionUID = 1L;

    private final LookupSpec spec;
    private transient TaskReader reader;
    private transient Iterator<FileTask> files;
    private transient FileTask file;
    private transient @Nullable FileScan scan;
    private transient VectorRow rows;
    private transient int size;
    private transient int next;

    public FullTableInput(LookupSpec spec) {
        this.spec = spec;
    }

    @Override
    public void open(GenericInputSplit split) {
        try (LookupFiles view = LookupFiles.of(spec, new ScanCounts())) {
            reader = new TaskReader(view.target(), new ScanCounts());
            files = view.plan(spec.scan().filter()).iterator();
        }
    }

    @Override
    public boolean reachedEnd() {
        while (next == size) {
            Batch batch = scan == null ? null : scan.next();
            if (batch != null) {
                rows = spec.rowsOf(batch, file);
                size = batch.size();
                next = 0;
            } else if (files.hasNext()) {
                closeScan();
                file = files.next();
                scan = reader.scan(
                        file,
                        RowScope.WHOLE_FILE,
                        spec.scan().columns(),
                        spec.scan().filter());
            } else {
                return true;
            }
        }
        return false;
    }

    @Override
    public RowData nextRecord(RowData reuse) {
        return rows.at(next++);
    }

    @Override
    public void close() {
        try (TaskReader open = reader) {
            closeScan();
        }
    }

    private void closeScan() {
        if (scan != null) {
            scan.close();
            scan = null;
        }
    }
}
