package io.flinklake.source.delivery;

import java.util.Map;
import java.util.UUID;
import org.apache.flink.api.connector.source.SourceEvent;

/** The messages by which a reader and the enumerator agree on what has been delivered. */
sealed interface DeliveryEvent extends SourceEvent {
    /**
     * A reader's first message.
     *
     * @param restored the receipts in its restored state: the last received delivery, by channel
     */
    record Hello(UUID channel, Map<UUID, Long> restored) implements DeliveryEvent {}

    /** Tells a reader that its restored receipts have been dealt with, so that it need not keep them. */
    record Welcome() implements DeliveryEvent {}

    record Acknowledgement(UUID channel, long received) implements DeliveryEvent {}
}
