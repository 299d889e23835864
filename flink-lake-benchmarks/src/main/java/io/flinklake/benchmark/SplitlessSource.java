package io.flinklake.benchmark;

import java.util.List;
import java.util.function.Supplier;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.jspecify.annotations.Nullable;

/** A source whose readers make up their rows, so that it has no splits and no state. */
public abstract class SplitlessSource<T> implements Source<T, SourceSplit, Boolean> {
    private static final long serialVersionUID = 1L;

    @Override
    public Boundedness getBoundedness() {
        return Boundedness.CONTINUOUS_UNBOUNDED;
    }

    @Override
    public SplitEnumerator<SourceSplit, Boolean> createEnumerator(SplitEnumeratorContext<SourceSplit> context) {
        return new NoSplits();
    }

    @Override
    public SplitEnumerator<SourceSplit, Boolean> restoreEnumerator(
            SplitEnumeratorContext<SourceSplit> context, Boolean state) {
        return new NoSplits();
    }

    @Override
    public SimpleVersionedSerializer<SourceSplit> getSplitSerializer() {
        return new NoState<>(() -> () -> "none");
    }

    @Override
    public SimpleVersionedSerializer<Boolean> getEnumeratorCheckpointSerializer() {
        return new NoState<>(() -> true);
    }

    /** A reader that ignores splits. */
    public abstract static class Reader<T> implements SourceReader<T, SourceSplit> {
        @Override
        public List<SourceSplit> snapshotState(long checkpoint) {
            return List.of();
        }

        @Override
        public void start() {}

        @Override
        public void addSplits(List<SourceSplit> splits) {}

        @Override
        public void notifyNoMoreSplits() {}

        @Override
        public void close() {}
    }

    private static final class NoSplits implements SplitEnumerator<SourceSplit, Boolean> {
        @Override
        public Boolean snapshotState(long checkpoint) {
            return true;
        }

        @Override
        public void start() {}

        @Override
        public void handleSplitRequest(int subtask, @Nullable String host) {}

        @Override
        public void addSplitsBack(List<SourceSplit> splits, int subtask) {}

        @Override
        public void addReader(int subtask) {}

        @Override
        public void close() {}
    }

    private record NoState<T>(Supplier<T> restored) implements SimpleVersionedSerializer<T> {
        @Override
        public int getVersion() {
            return 1;
        }

        @Override
        public byte[] serialize(T state) {
            return new byte[0];
        }

        @Override
        public T deserialize(int version, byte[] bytes) {
            return restored.get();
        }
    }
}
