package io.flinklake.table;

import io.flinklake.sink.stream.StreamSink;
import io.flinklake.source.stream.SavedStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.core.memory.DataInputViewStreamWrapper;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.state.CompletedCheckpointStorageLocation;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle;
import org.apache.flink.runtime.state.KeyedBackendSerializationProxy;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.filesystem.AbstractFsCheckpointStorageAccess;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A summary of the savepoint that a statement is about to restore. The planner uses it to choose a plan that matches
 * the saved state, or to refuse the restore.
 *
 * @param stateNames for each operator, the names of its states
 */
public record SavepointSummary(List<SavedStream> streams, List<Set<String>> stateNames) {
    private static final Logger LOG = LoggerFactory.getLogger(SavepointSummary.class);

    /** Reads the session's savepoint. Returns empty if none is configured, or if the client cannot read it. */
    static Optional<SavepointSummary> read(ReadableConfig session, ClassLoader loader) {
        Optional<String> path = session.getOptional(StateRecoveryOptions.SAVEPOINT_PATH);
        try {
            return path.isEmpty() ? Optional.empty() : Optional.of(read(path.get(), loader));
        } catch (IOException e) {
            LOG.warn("Planning without regard to savepoint {}, which cannot be read here", path.get(), e);
            return Optional.empty();
        }
    }

    private static SavepointSummary read(String path, ClassLoader loader) throws IOException {
        CompletedCheckpointStorageLocation location = AbstractFsCheckpointStorageAccess.resolveCheckpointPointer(path);
        List<SavedStream> streams = new ArrayList<>();
        List<Set<String>> stateNames = new ArrayList<>();
        try (DataInputStream in =
                new DataInputStream(location.getMetadataHandle().openInputStream())) {
            for (OperatorState operator : Checkpoints.loadCheckpointMetadata(in, loader, location.getExternalPointer())
                    .getOperatorStates()) {
                if (operator.getCoordinatorState() != null) {
                    SavedStream.from(operator.getCoordinatorState().getData()).ifPresent(streams::add);
                }
                stateNames.add(stateNames(operator, loader));
            }
        }
        return new SavepointSummary(streams, stateNames);
    }

    /** Lists an operator's state names. All subtasks have the same states, so the first one with any is enough. */
    private static Set<String> stateNames(OperatorState operator, ClassLoader loader) throws IOException {
        Set<String> names = new HashSet<>();
        for (OperatorSubtaskState subtask : operator.getStates()) {
            subtask.getManagedOperatorState()
                    .forEach(handle ->
                            names.addAll(handle.getStateNameToPartitionOffsets().keySet()));
            for (KeyedStateHandle handle : subtask.getManagedKeyedState()) {
                KeyedBackendSerializationProxy<?> header = new KeyedBackendSerializationProxy<>(loader);
                try (InputStream in = header(handle).openInputStream()) {
                    header.read(new DataInputViewStreamWrapper(in));
                }
                header.getStateMetaInfoSnapshots().forEach(state -> names.add(state.getName()));
            }
            if (!names.isEmpty()) {
                break;
            }
        }
        return names;
    }

    private static StreamStateHandle header(KeyedStateHandle handle) throws IOException {
        if (handle instanceof IncrementalKeyedStateHandle incremental) {
            return incremental.getMetaDataStateHandle();
        } else if (handle instanceof StreamStateHandle whole) {
            return whole;
        }
        throw new IOException("Cannot list the states of a " + handle.getClass().getSimpleName());
    }

    /** Counts the operators that have a state whose name matches the pattern. */
    public long operatorsWithState(String regex) {
        return stateNames.stream()
                .filter(names -> names.stream().anyMatch(name -> name.matches(regex)))
                .count();
    }

    /** Whether the state of a lake source or sink shows that release 0.1.0 wrote this savepoint. */
    public boolean isOfFirstRelease() {
        return streams.stream().anyMatch(SavedStream::isOfFirstRelease)
                || operatorsWithState(StreamSink.PENDING_COMMITS) > operatorsWithState(StreamSink.RELEASE_MARK);
    }

    /**
     * Whether the state of a lake source or sink shows that a release after 0.1.0 wrote this savepoint. If the
     * savepoint has no such state, both this and {@link #isOfFirstRelease} are false.
     */
    public boolean isOfLaterRelease() {
        return !isOfFirstRelease() && (!streams.isEmpty() || operatorsWithState(StreamSink.RELEASE_MARK) > 0);
    }
}
