package io.flinklake.source.delivery;

import java.io.IOException;
import java.util.List;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.jspecify.annotations.Nullable;

/** Wraps an enumerator, to add the unacknowledged deliveries to its state. */
final class DeliveringEnumerator<S extends SourceSplit, E>
        implements SplitEnumerator<Envelope<S>, DeliveryState<S, E>> {
    private final SplitEnumerator<S, E> enumerator;
    private final Deliveries<S> deliveries;

    DeliveringEnumerator(SplitEnumerator<S, E> enumerator, Deliveries<S> deliveries) {
        this.enumerator = enumerator;
        this.deliveries = deliveries;
    }

    @Override
    public void start() {
        enumerator.start();
    }

    @Override
    public void addReader(int subtask) {
        // The wrapped enumerator learns of the reader after its hello, once it has its lost splits back.
    }

    @Override
    public void handleSourceEvent(int subtask, SourceEvent event) {
        if (event instanceof DeliveryEvent.Hello hello) {
            deliveries.greet(subtask, hello);
            enumerator.addReader(subtask);
        } else if (event instanceof DeliveryEvent.Acknowledgement acknowledgement) {
            deliveries.acknowledge(acknowledgement);
        } else {
            enumerator.handleSourceEvent(subtask, event);
        }
    }

    @Override
    public void handleSplitRequest(int subtask, @Nullable String host) {
        enumerator.handleSplitRequest(subtask, host);
    }

    @Override
    public void addSplitsBack(List<Envelope<S>> envelopes, int subtask) {
        List<Envelope.Item<S>> items =
                envelopes.stream().map(envelope -> (Envelope.Item<S>) envelope).toList();
        deliveries.fail(subtask, items);
        enumerator.addSplitsBack(items.stream().map(Envelope.Item::split).toList(), subtask);
    }

    @Override
    public DeliveryState<S, E> snapshotState(long checkpointId) throws Exception {
        return new DeliveryState<>(enumerator.snapshotState(checkpointId), deliveries.snapshot(checkpointId));
    }

    @Override
    public void notifyCheckpointComplete(long checkpointId) throws Exception {
        deliveries.checkpointCompleted(checkpointId);
        enumerator.notifyCheckpointComplete(checkpointId);
    }

    @Override
    public void close() throws IOException {
        enumerator.close();
    }
}
