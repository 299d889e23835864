package io.flinklake.benchmark.keys;

import io.flinklake.benchmark.SplitlessSource;
import java.io.Reader;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.core.io.InputStatus;

/** Emits the ranges of numbers that the benchmark asks for, one after another. It runs in the benchmark's JVM. */
final class PacedSource extends SplitlessSource<Long> {
    private static final long serialVersionUID = 1L;

    /** The link that the next request will complete. */
    private static volatile CompletableFuture<Request> next = new CompletableFuture<>();

    /** The link that the reader waits for. It outlives a restart of the job. */
    private static volatile CompletableFuture<Request> unread = next;

    /** A request with a negative start makes the job fail. */
    private record Request(long from, long until, CompletableFuture<Void> done, CompletableFuture<Request> following) {}

    /** Emits a range. The future completes once all of it has left the source. */
    static CompletableFuture<Void> emit(long from, long until) {
        Request request = new Request(from, until, new CompletableFuture<>(), new CompletableFuture<>());
        next.complete(request);
        next = request.following();
        return request.done();
    }

    static void fail() {
        var unused = emit(-1, -1);
    }

    /** Drops the requests that an earlier job has left. */
    static void reset() {
        unread = next;
    }

    @Override
    public SourceReader<Long, SourceSplit> createReader(SourceReaderContext context) {
        return new PacedReader();
    }

    private static final class PacedReader extends Reader<Long> {
        private long emitted;

        @Override
        public InputStatus pollNext(ReaderOutput<Long> output) {
            if (!unread.isDone()) {
                return InputStatus.NOTHING_AVAILABLE;
            }
            Request request = unread.join();
            if (request.from() + emitted < request.until()) {
                output.collect(request.from() + emitted++);
                return InputStatus.MORE_AVAILABLE;
            }
            emitted = 0;
            unread = request.following();
            if (request.from() < 0) {
                throw new IllegalStateException("The benchmark restarts the job");
            }
            request.done().complete(null);
            return InputStatus.MORE_AVAILABLE;
        }

        @Override
        public CompletableFuture<Void> isAvailable() {
            return unread.thenAccept(any -> {});
        }
    }
}
