package io.flinklake.benchmark.reader;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.roaringbitmap.RoaringBitmap;

/** One reader on one selection of a file that exists. {@link BitmapReport} sets the parameters. */
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init") // JMH sets the fields.
public class BitmapBenchmark {
    @Param("")
    public String folder;

    @Param("narrow")
    public String shape;

    @Param("11000000")
    public int rows;

    @Param("1-run-of-1")
    public String selection;

    @Param
    public Reader reader;

    private Reads reads;
    private List<RoaringBitmap> bitmaps;
    private long[] sums;

    @Setup
    public void open() throws IOException {
        FileShape file = FileShape.of(shape, rows);
        reads = reader.on(file, Path.of(folder));
        bitmaps = Selection.of(selection).bitmaps(rows);
        sums = bitmaps.stream().mapToLong(file::sum).toArray();
        if (reader == Reader.PAGES_CACHED || reader == Reader.PARQUET_JAVA_CACHED) {
            read();
        }
    }

    @Benchmark
    @OperationsPerInvocation(Selection.BITMAPS)
    public void read() throws IOException {
        for (int i = 0; i < sums.length; i++) {
            if (reads.sum(bitmaps.get(i)) != sums[i]) {
                throw new IllegalStateException("Wrong answer to %s, %s from %s".formatted(shape, selection, reader));
            }
        }
    }

    @TearDown
    public void close() throws IOException {
        reads.close();
    }
}
