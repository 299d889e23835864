package io.flinklake.source.lookup;

import static java.util.Objects.requireNonNull;

import io.flinklake.keycache.EntrySource;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.read.LakeSplit;
import io.flinklake.read.ScanBatch;
import io.flinklake.read.SplitScanner;
import io.flinklake.scan.ScanTarget;
import io.flinklake.scan.file.FileTask;
import io.flinklake.vector.VectorRow;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;

/** Reads data files into the key cache of a lookup join. Each entry's payload is the row, in Flink's binary form. */
final class RowEntries implements EntrySource {
    private final LookupSpec spec;
    private final Map<String, FileTask> files;
    private final IntPredicate inShare;
    private final LookupKey.Columns key;
    private final SplitScanner scanner;
    private final RowDataSerializer serializer;

    /**
     * Creates a reader of some files.
     *
     * @param inShare tests the hash of a row's key. Other rows are left out
     */
    RowEntries(
            LookupSpec spec, ScanTarget target, Map<String, FileTask> files, IntPredicate inShare, ScanCounts counts) {
        this.spec = spec;
        this.files = files;
        this.inShare = inShare;
        this.key = LookupKey.Columns.of(spec);
        this.scanner = new SplitScanner(target, spec.scan(), counts);
        this.serializer = spec.newSerializer();
    }

    /** Copies a row out of a payload. */
    static BinaryRowData row(int arity, byte[] payload, int start, int length) {
        BinaryRowData row = new BinaryRowData(arity);
        row.pointTo(MemorySegmentFactory.wrap(Arrays.copyOfRange(payload, start, start + length)), 0, length);
        return row;
    }

    @Override
    public void read(String path, EntrySource.Sink sink) throws IOException {
        // A NULL matches no key, and a column may have a great many of them.
        List<Filter> tests = new ArrayList<>(List.of(spec.scan().filter()));
        key.refs().forEach(column -> tests.add(Filter.isNull(column).negate()));
        scanner.start(LakeSplit.ofWholeFile(requireNonNull(files.get(path)).withoutDeletes()), Filter.and(tests));
        for (ScanBatch batch = scanner.next(); batch != null; batch = scanner.next()) {
            add(batch, sink);
        }
    }

    @Override
    public void close() {
        scanner.close();
    }

    private void add(ScanBatch batch, EntrySource.Sink sink) throws IOException {
        VectorRow rows = new VectorRow(batch.columns());
        for (int i = 0; i < batch.size(); i++) {
            int hash = key.hash(rows.at(i));
            if (inShare.test(hash)) {
                BinaryRowData row = serializer.toBinaryRow(rows);
                sink.add(
                        hash,
                        batch.position(i),
                        row.getSegments()[0].getArray(),
                        row.getOffset(),
                        row.getSizeInBytes());
            }
        }
    }
}
