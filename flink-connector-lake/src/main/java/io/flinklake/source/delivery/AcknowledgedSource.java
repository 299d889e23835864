package io.flinklake.source.delivery;

import java.util.List;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** Wraps a source that runs in streaming mode, so that its readers acknowledge their splits. */
public final class AcknowledgedSource<T, S extends SourceSplit, E>
        implements Source<T, Envelope<S>, DeliveryState<S, E>> {
    private static final long serialVersionUID = 1L;

    private final Source<T, S, E> source;

    public AcknowledgedSource(Source<T, S, E> source) {
        this.source = source;
    }

    @Override
    public Boundedness getBoundedness() {
        return source.getBoundedness();
    }

    @Override
    public SourceReader<T, Envelope<S>> createReader(SourceReaderContext context) throws Exception {
        return new AcknowledgingReader<>(source.createReader(context), context);
    }

    @Override
    public SplitEnumerator<Envelope<S>, DeliveryState<S, E>> createEnumerator(
            SplitEnumeratorContext<Envelope<S>> context) throws Exception {
        Deliveries<S> deliveries = new Deliveries<>(context, List.of());
        return new DeliveringEnumerator<>(source.createEnumerator(deliveries), deliveries);
    }

    @Override
    public SplitEnumerator<Envelope<S>, DeliveryState<S, E>> restoreEnumerator(
            SplitEnumeratorContext<Envelope<S>> context, DeliveryState<S, E> state) throws Exception {
        Deliveries<S> deliveries = new Deliveries<>(context, state.unacknowledged());
        return new DeliveringEnumerator<>(source.restoreEnumerator(deliveries, state.enumerator()), deliveries);
    }

    @Override
    public SimpleVersionedSerializer<Envelope<S>> getSplitSerializer() {
        return new DeliverySerializers.Envelopes<>(source.getSplitSerializer());
    }

    @Override
    public SimpleVersionedSerializer<DeliveryState<S, E>> getEnumeratorCheckpointSerializer() {
        return new DeliverySerializers.States<>(
                source.getEnumeratorCheckpointSerializer(),
                new DeliverySerializers.Envelopes<>(source.getSplitSerializer()));
    }
}
