package io.flinklake.source.delivery;

import java.util.UUID;
import org.apache.flink.api.connector.source.SourceSplit;

/** What Flink sees as a split. */
public sealed interface Envelope<S extends SourceSplit> extends SourceSplit {
    /**
     * A split with the delivery that brought it.
     *
     * @param channel identifies one start of a reader
     * @param number counts a channel's deliveries from 1; 0 for a split in a reader's state
     */
    record Item<S extends SourceSplit>(UUID channel, long number, S split) implements Envelope<S> {
        static <S extends SourceSplit> Item<S> held(S split) {
            return new Item<>(new UUID(0, 0), 0, split);
        }

        @Override
        public String splitId() {
            return split.splitId();
        }
    }

    /** The last delivery that a reader had received. It is a split because a reader can have no other state. */
    record Receipt<S extends SourceSplit>(UUID channel, long received) implements Envelope<S> {
        @Override
        public String splitId() {
            return "receipt-" + channel;
        }
    }
}
