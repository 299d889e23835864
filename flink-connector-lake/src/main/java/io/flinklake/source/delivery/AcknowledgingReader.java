package io.flinklake.source.delivery;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.core.io.InputStatus;

/** Wraps a source reader, to acknowledge its splits and to keep a receipt for them in its state. */
final class AcknowledgingReader<T, S extends SourceSplit> implements SourceReader<T, Envelope<S>> {
    private final SourceReader<T, S> reader;
    private final SourceReaderContext context;
    private final UUID channel = UUID.randomUUID();
    private final Map<UUID, Long> restored = new HashMap<>();

    /** The ids of restored receipts. Flink has made an output for each, as for any split. */
    private final List<String> unusedOutputs = new ArrayList<>();

    private long received;

    AcknowledgingReader(SourceReader<T, S> reader, SourceReaderContext context) {
        this.reader = reader;
        this.context = context;
    }

    @Override
    public void start() {
        context.sendSourceEventToCoordinator(new DeliveryEvent.Hello(channel, Map.copyOf(restored)));
        reader.start();
    }

    @Override
    public void addSplits(List<Envelope<S>> envelopes) {
        List<S> splits = new ArrayList<>();
        long before = received;
        for (Envelope<S> envelope : envelopes) {
            if (envelope instanceof Envelope.Item<S> item) {
                splits.add(item.split());
                received = Math.max(received, item.number());
            } else if (envelope instanceof Envelope.Receipt<S> receipt) {
                restored.put(receipt.channel(), receipt.received());
                unusedOutputs.add(receipt.splitId());
            }
        }
        if (received > before) {
            context.sendSourceEventToCoordinator(new DeliveryEvent.Acknowledgement(channel, received));
        }
        if (!splits.isEmpty()) {
            reader.addSplits(splits);
        }
    }

    @Override
    public void handleSourceEvents(SourceEvent event) {
        if (event instanceof DeliveryEvent.Welcome) {
            restored.clear();
        } else {
            reader.handleSourceEvents(event);
        }
    }

    @Override
    public List<Envelope<S>> snapshotState(long checkpointId) {
        List<Envelope<S>> state = new ArrayList<>();
        reader.snapshotState(checkpointId).forEach(split -> state.add(Envelope.Item.held(split)));
        restored.forEach((earlier, count) -> state.add(new Envelope.Receipt<>(earlier, count)));
        state.add(new Envelope.Receipt<>(channel, received));
        return state;
    }

    @Override
    public InputStatus pollNext(ReaderOutput<T> output) throws Exception {
        if (!unusedOutputs.isEmpty()) {
            unusedOutputs.forEach(output::releaseOutputForSplit);
            unusedOutputs.clear();
        }
        return reader.pollNext(output);
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
        return reader.isAvailable();
    }

    @Override
    public void notifyNoMoreSplits() {
        reader.notifyNoMoreSplits();
    }

    @Override
    public void notifyCheckpointComplete(long checkpointId) throws Exception {
        reader.notifyCheckpointComplete(checkpointId);
    }

    @Override
    public void close() throws Exception {
        reader.close();
    }
}
