package io.flinklake.source.lookup;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.functions.AsyncLookupFunction;
import org.apache.flink.table.functions.FunctionContext;

/**
 * Looks up keys on a thread of its own. It takes all waiting keys at once, so those that miss the cache share one scan of
 * each file.
 */
@SuppressWarnings("NullAway.Init") // Flink calls open() first.
public final class AsyncLakeLookupFunction extends AsyncLookupFunction {
    private static final long serialVersionUID = 1L;

    /** Each row that a scan finds is compared with all keys of its batch. */
    private static final int MAX_BATCH = 256;

    private record Request(LookupKey key, CompletableFuture<Collection<RowData>> result) {}

    private final LookupSetup setup;
    private transient LookupKey.Columns columns;

    /** Flink limits the requests in progress to {@code table.exec.async-lookup.buffer-capacity}. */
    private transient BlockingQueue<Request> requests;

    private transient Thread worker;
    private transient volatile boolean closed;

    public AsyncLakeLookupFunction(LookupSetup setup) {
        this.setup = setup;
    }

    @Override
    public void open(FunctionContext context) {
        columns = LookupKey.Columns.of(setup.spec());
        requests = new LinkedBlockingQueue<>();
        closed = false;
        LookupTable table = setup.open(context);
        worker = new Thread(() -> serve(table), "Lake lookup");
        worker.setDaemon(true);
        worker.start();
    }

    @Override
    public CompletableFuture<Collection<RowData>> asyncLookup(RowData key) {
        Request request = new Request(new LookupKey(columns, (GenericRowData) key), new CompletableFuture<>());
        requests.add(request);
        return request.result();
    }

    @Override
    public void close() throws InterruptedException {
        if (worker != null) {
            closed = true;
            worker.interrupt();
            worker.join();
        }
    }

    private void serve(LookupTable table) {
        try (table) {
            while (!closed) {
                List<Request> batch = new ArrayList<>(List.of(requests.take()));
                requests.drainTo(batch, MAX_BATCH - 1);
                answer(table, batch);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void answer(LookupTable table, List<Request> batch) {
        try {
            List<List<RowData>> rows =
                    table.find(batch.stream().map(Request::key).toList(), setup.retries());
            for (int i = 0; i < batch.size(); i++) {
                batch.get(i).result().complete(rows.get(i));
            }
        } catch (RuntimeException | Error e) {
            batch.forEach(request -> request.result().completeExceptionally(e));
        }
    }
}
