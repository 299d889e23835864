package io.flinklake.source.stream;

import io.flinklake.predicate.Filter;
import io.flinklake.read.FilterHash;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.source.delivery.DeliverySerializers;
import java.io.IOException;
import java.util.Optional;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.jspecify.annotations.Nullable;

/** What a savepoint tells the planner about one of a job's streaming scans. */
public final class SavedStream {
    private final @Nullable ScanFingerprint scan;

    private SavedStream(@Nullable ScanFingerprint scan) {
        this.scan = scan;
    }

    /** Reads the state of an operator's coordinator. Empty if the operator is not one of our streaming scans. */
    public static Optional<SavedStream> from(byte[] coordinatorState) {
        try {
            DataInputDeserializer in = new DataInputDeserializer(coordinatorState);
            in.readInt(); // The coordinator's own version.
            int version = in.readInt();
            if (in.readInt() != in.available()) {
                return Optional.empty();
            }
            byte[] state = new byte[in.available()];
            in.readFully(state);
            return Optional.of(
                    new SavedStream(DeliverySerializers.enumeratorState(new StreamSerializers.States(), version, state)
                            .scan()));
        } catch (IOException | IllegalArgumentException ofAnotherConnector) {
            return Optional.empty();
        }
    }

    public boolean isOfFirstRelease() {
        return scan == null;
    }

    /**
     * Whether the saved scan had this filter. It is false for state of release 0.1.0, which does not record the filter.
     */
    public boolean hasFilter(SnapshotScan table, Filter filter) {
        return scan != null && scan.filter().equals(FilterHash.of(table.table(), filter));
    }
}
