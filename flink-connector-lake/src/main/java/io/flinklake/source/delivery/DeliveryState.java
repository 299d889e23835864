package io.flinklake.source.delivery;

import java.util.List;
import org.apache.flink.api.connector.source.SourceSplit;

/**
 * The state of a wrapped enumerator.
 *
 * @param unacknowledged the assigned splits that a reader's state in the same checkpoint may or may not cover
 */
public record DeliveryState<S extends SourceSplit, E>(E enumerator, List<Envelope.Item<S>> unacknowledged) {}
