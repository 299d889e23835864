package io.flinklake.source.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitsAssignment;
import org.apache.flink.api.connector.source.mocks.MockSplitEnumeratorContext;
import org.apache.flink.connector.testutils.source.reader.TestingReaderContext;
import org.apache.flink.core.io.InputStatus;
import org.junit.jupiter.api.Test;

/** Plays Flink between an enumerator and one reader, with checkpoints that overtake what waits in the reader's mailbox. */
class DeliveriesTest {
    private record Piece(int value) implements SourceSplit {
        @Override
        public String splitId() {
            return Integer.toString(value);
        }
    }

    /**
     * A completed checkpoint.
     *
     * @param next the enumerator's own state: the first split that it has not assigned
     * @param pending the splits that the enumerator has taken back
     */
    private record Checkpoint(
            int next, List<Piece> pending, List<Envelope.Item<Piece>> unacknowledged, List<Envelope<Piece>> reader) {}

    private final Deque<Runnable> mailbox = new ArrayDeque<>();
    private final Deque<Piece> pending = new ArrayDeque<>();
    private final List<Envelope.Item<Piece>> sinceCheckpoint = new ArrayList<>();
    private final List<Piece> held = new ArrayList<>();
    private TestingReaderContext readerContext;
    private AcknowledgingReader<Object, Piece> reader;
    private Deliveries<Piece> deliveries;
    private int next;
    private boolean greeted;

    @Test
    void theReaderEndsWithEverySplitOnceAfterAnyFailures() {
        for (int seed = 0; seed < 2000; seed++) {
            Random random = new Random(seed);
            Checkpoint last = new Checkpoint(0, List.of(), List.of(), List.of());
            restoreAll(last);
            for (long step = 1; step < 60; step++) {
                switch (random.nextInt(9)) {
                    case 0, 1 -> assign();
                    case 2, 3 -> Optional.ofNullable(mailbox.poll()).ifPresent(Runnable::run);
                    case 4, 5 -> passEventsOn();
                    case 6 -> last = checkpoint(step, random);
                    case 7 -> restoreAll(last);
                    default -> {
                        deliveries.fail(0, sinceCheckpoint);
                        sinceCheckpoint.forEach(item -> pending.add(item.split()));
                        restoreReader(last);
                    }
                }
            }
            passEventsOn();
            mailbox.forEach(Runnable::run);

            assertThat(Stream.concat(held.stream(), pending.stream())
                            .map(Piece::value)
                            .sorted())
                    .as("seed %s", seed)
                    .containsExactlyElementsOf(IntStream.range(0, next).boxed().toList());
        }
    }

    private void assign() {
        if (greeted) {
            deliveries.assignSplit(pending.isEmpty() ? new Piece(next++) : pending.remove(), 0);
        }
    }

    private void passEventsOn() {
        for (SourceEvent event : readerContext.getSentEvents()) {
            if (event instanceof DeliveryEvent.Hello hello) {
                deliveries.greet(0, hello);
                greeted = true;
            } else {
                deliveries.acknowledge((DeliveryEvent.Acknowledgement) event);
            }
        }
        readerContext.clearSentEvents();
    }

    private Checkpoint checkpoint(long id, Random random) {
        List<Envelope.Item<Piece>> unacknowledged = deliveries.snapshot(id);
        sinceCheckpoint.clear();
        for (int before = random.nextInt(mailbox.size() + 1); before > 0; before--) {
            mailbox.remove().run();
        }
        Checkpoint taken = new Checkpoint(next, List.copyOf(pending), unacknowledged, reader.snapshotState(id));
        deliveries.checkpointCompleted(id);
        return taken;
    }

    private void restoreAll(Checkpoint checkpoint) {
        next = checkpoint.next();
        pending.clear();
        pending.addAll(checkpoint.pending());
        deliveries = new Deliveries<>(
                new MockSplitEnumeratorContext<>(1) {
                    @Override
                    public void assignSplits(SplitsAssignment<Envelope<Piece>> assignment) {
                        List<Envelope<Piece>> splits = assignment.assignment().get(0);
                        splits.forEach(split -> sinceCheckpoint.add((Envelope.Item<Piece>) split));
                        mailbox.add(() -> reader.addSplits(splits));
                    }

                    @Override
                    public void sendEventToSourceReader(int subtask, SourceEvent event) {
                        mailbox.add(() -> reader.handleSourceEvents(event));
                    }
                },
                checkpoint.unacknowledged());
        restoreReader(checkpoint);
    }

    private void restoreReader(Checkpoint checkpoint) {
        mailbox.clear();
        sinceCheckpoint.clear();
        held.clear();
        greeted = false;
        readerContext = new TestingReaderContext();
        reader = new AcknowledgingReader<>(new Holder(), readerContext);
        reader.addSplits(checkpoint.reader());
        reader.start();
    }

    /** A reader that keeps every split. */
    private final class Holder implements SourceReader<Object, Piece> {
        @Override
        public void addSplits(List<Piece> splits) {
            held.addAll(splits);
        }

        @Override
        public List<Piece> snapshotState(long checkpointId) {
            return List.copyOf(held);
        }

        @Override
        public InputStatus pollNext(ReaderOutput<Object> output) {
            return InputStatus.NOTHING_AVAILABLE;
        }

        @Override
        public CompletableFuture<Void> isAvailable() {
            return new CompletableFuture<>();
        }

        @Override
        public void start() {}

        @Override
        public void notifyNoMoreSplits() {}

        @Override
        public void close() {}
    }
}
