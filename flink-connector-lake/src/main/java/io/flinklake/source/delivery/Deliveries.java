package io.flinklake.source.delivery;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import org.apache.flink.api.connector.source.ReaderInfo;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.SplitsAssignment;
import org.apache.flink.metrics.groups.SplitEnumeratorMetricGroup;

/**
 * The context of a wrapped enumerator. It numbers the splits that the enumerator assigns, and keeps them for as long as
 * a restored reader could lack them. It shows a reader only once that has said {@link DeliveryEvent.Hello hello}.
 */
final class Deliveries<S extends SourceSplit> implements SplitEnumeratorContext<S> {
    private static final long NONE = Long.MAX_VALUE;

    private final SplitEnumeratorContext<Envelope<S>> context;
    private final Map<Integer, UUID> channels = new HashMap<>();
    private final Map<Integer, Long> lastNumbers = new HashMap<>();
    private final Map<UUID, NavigableMap<Long, Delivery>> kept = new HashMap<>();

    private final class Delivery {
        final List<Envelope.Item<S>> items = new ArrayList<>();
        boolean acknowledged;

        /** The first checkpoint that began after the acknowledgement, whose reader state is sure to cover it. */
        long coveredBy = NONE;
    }

    Deliveries(SplitEnumeratorContext<Envelope<S>> context, List<Envelope.Item<S>> restored) {
        this.context = context;
        restored.forEach(this::keep);
    }

    /** Opens a reader's channel, and sends it the deliveries that its restored receipts do not cover. */
    void greet(int subtask, DeliveryEvent.Hello hello) {
        channels.put(subtask, hello.channel());
        lastNumbers.put(subtask, 0L);
        hello.restored().forEach((earlier, received) -> {
            NavigableMap<Long, Delivery> sent = kept.remove(earlier);
            if (sent != null) {
                sent.tailMap(received, false)
                        .values()
                        .forEach(lost -> deliver(
                                subtask,
                                lost.items.stream().map(Envelope.Item::split).toList()));
            }
        });
        context.sendEventToSourceReader(subtask, new DeliveryEvent.Welcome());
    }

    void acknowledge(DeliveryEvent.Acknowledgement event) {
        sentOn(event.channel()).headMap(event.received(), true).values().forEach(each -> each.acknowledged = true);
    }

    /**
     * Closes the channel of a failed reader.
     *
     * @param returned the splits assigned since the checkpoint to which it goes back. They return to the enumerator
     */
    void fail(int subtask, List<Envelope.Item<S>> returned) {
        returned.forEach(item -> sentOn(item.channel()).remove(item.number()));
        UUID channel = channels.remove(subtask);
        if (channel != null) {
            // The reader may have acknowledged a delivery that the checkpoint had overtaken.
            for (Delivery delivery : sentOn(channel).values()) {
                delivery.acknowledged = false;
                delivery.coveredBy = NONE;
            }
        }
    }

    /** The deliveries that a reader's state in this checkpoint may lack. */
    List<Envelope.Item<S>> snapshot(long checkpointId) {
        List<Envelope.Item<S>> doubtful = new ArrayList<>();
        for (NavigableMap<Long, Delivery> channel : kept.values()) {
            for (Delivery delivery : channel.values()) {
                if (delivery.acknowledged) {
                    delivery.coveredBy = Math.min(delivery.coveredBy, checkpointId);
                } else {
                    doubtful.addAll(delivery.items);
                }
            }
        }
        return doubtful;
    }

    void checkpointCompleted(long checkpointId) {
        kept.values().forEach(channel -> channel.values().removeIf(each -> each.coveredBy <= checkpointId));
        kept.values().removeIf(Map::isEmpty);
    }

    @Override
    public void assignSplits(SplitsAssignment<S> assignment) {
        assignment.assignment().forEach(this::deliver);
    }

    @Override
    public Map<Integer, ReaderInfo> registeredReaders() {
        Map<Integer, ReaderInfo> readers = new HashMap<>(context.registeredReaders());
        readers.keySet().retainAll(channels.keySet());
        return readers;
    }

    @Override
    public SplitEnumeratorMetricGroup metricGroup() {
        return context.metricGroup();
    }

    @Override
    public void sendEventToSourceReader(int subtask, SourceEvent event) {
        context.sendEventToSourceReader(subtask, event);
    }

    @Override
    public int currentParallelism() {
        return context.currentParallelism();
    }

    @Override
    public void signalNoMoreSplits(int subtask) {
        context.signalNoMoreSplits(subtask);
    }

    @Override
    public <T> void callAsync(Callable<T> work, BiConsumer<T, Throwable> handler) {
        context.callAsync(work, handler);
    }

    @Override
    public <T> void callAsync(Callable<T> work, BiConsumer<T, Throwable> handler, long delayMillis, long periodMillis) {
        context.callAsync(work, handler, delayMillis, periodMillis);
    }

    @Override
    public void runInCoordinatorThread(Runnable work) {
        context.runInCoordinatorThread(work);
    }

    @Override
    public void setIsProcessingBacklog(boolean backlog) {
        context.setIsProcessingBacklog(backlog);
    }

    private void deliver(int subtask, List<S> splits) {
        UUID channel = requireNonNull(channels.get(subtask));
        long number = lastNumbers.merge(subtask, 1L, Long::sum);
        List<Envelope.Item<S>> items = splits.stream()
                .map(split -> new Envelope.Item<>(channel, number, split))
                .toList();
        items.forEach(this::keep);
        context.assignSplits(new SplitsAssignment<>(Map.of(subtask, List.<Envelope<S>>copyOf(items))));
    }

    private void keep(Envelope.Item<S> item) {
        sentOn(item.channel())
                .computeIfAbsent(item.number(), any -> new Delivery())
                .items
                .add(item);
    }

    private NavigableMap<Long, Delivery> sentOn(UUID channel) {
        return kept.computeIfAbsent(channel, any -> new TreeMap<>());
    }
}
