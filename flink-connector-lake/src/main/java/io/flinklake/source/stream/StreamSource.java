package io.flinklake.source.stream;

import io.flinklake.source.FailingEnumerator;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.util.function.SerializableFunction;

/** An unbounded scan of an Iceberg table: a backfill, and then the rows that each commit adds and removes. */
final class StreamSource<T> implements Source<T, StreamSplit, StreamState> {
    private static final long serialVersionUID = 1L;

    private final StreamSpec spec;
    private final boolean checkpointed;
    private final SerializableFunction<SourceReaderContext, ChangeEmitter<T>> outlets;

    StreamSource(
            StreamSpec spec,
            boolean checkpointed,
            SerializableFunction<SourceReaderContext, ChangeEmitter<T>> outlets) {
        this.spec = spec;
        this.checkpointed = checkpointed;
        this.outlets = outlets;
    }

    @Override
    public Boundedness getBoundedness() {
        return Boundedness.CONTINUOUS_UNBOUNDED;
    }

    @Override
    public SourceReader<T, StreamSplit> createReader(SourceReaderContext context) {
        return StreamReader.create(context, spec, outlets.apply(context));
    }

    @Override
    public SplitEnumerator<StreamSplit, StreamState> createEnumerator(SplitEnumeratorContext<StreamSplit> context) {
        return new StreamEnumerator(
                context,
                spec,
                checkpointed,
                StreamState.startingWith(spec.following().start()));
    }

    @Override
    public SplitEnumerator<StreamSplit, StreamState> restoreEnumerator(
            SplitEnumeratorContext<StreamSplit> context, StreamState state) {
        String refusal = RestoreCheck.refusal(state, spec);
        return refusal == null
                ? new StreamEnumerator(context, spec, checkpointed, state)
                : new FailingEnumerator<>(spec.target().location(), refusal);
    }

    @Override
    public SimpleVersionedSerializer<StreamSplit> getSplitSerializer() {
        return new StreamSerializers.Splits();
    }

    @Override
    public SimpleVersionedSerializer<StreamState> getEnumeratorCheckpointSerializer() {
        return new StreamSerializers.States();
    }
}
