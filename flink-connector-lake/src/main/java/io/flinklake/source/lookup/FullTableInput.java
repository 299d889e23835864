package io.flinklake.source.lookup;

import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.read.LakeSplit;
import io.flinklake.read.ScanBatch;
import io.flinklake.read.SplitScanner;
import io.flinklake.scan.file.FileTask;
import io.flinklake.vector.VectorRow;
import java.util.Iterator;
import org.apache.flink.api.common.io.GenericInputFormat;
import org.apache.flink.api.common.io.NonParallelInput;
import org.apache.flink.core.io.GenericInputSplit;
import org.apache.flink.table.data.RowData;

/**
 * Reads all rows for Flink's full lookup cache, which accepts only an input format. Each reload opens the table again.
 */
@SuppressWarnings("NullAway.Init") // Flink calls open() first.
public final class FullTableInput extends GenericInputFormat<RowData> implements NonParallelInput {
    private static final long serialVersionUID = 1L;

    private final LookupSpec spec;
    private transient SplitScanner scanner;
    private transient Iterator<FileTask> files;

    private transient VectorRow rows;
    private transient int size;
    private transient int next;

    public FullTableInput(LookupSpec spec) {
        this.spec = spec;
    }

    @Override
    public void open(GenericInputSplit split) {
        try (LookupFiles view = LookupFiles.of(spec, new ScanCounts())) {
            scanner = new SplitScanner(view.target(), spec.scan(), new ScanCounts());
            files = view.prune(view.plan(spec.scan().filter()), spec.scan().filter())
                    .iterator();
        }
    }

    @Override
    public boolean reachedEnd() {
        while (next == size) {
            ScanBatch batch = scanner.next();
            if (batch != null) {
                rows = new VectorRow(batch.columns());
                size = batch.size();
                next = 0;
            } else if (files.hasNext()) {
                scanner.start(LakeSplit.ofWholeFile(files.next()), spec.scan().filter());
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
        if (scanner != null) {
            scanner.close();
        }
    }
}
