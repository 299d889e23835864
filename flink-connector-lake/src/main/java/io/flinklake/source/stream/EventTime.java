package io.flinklake.source.stream;

import java.io.Serializable;

/** The watermark of the whole table, which holds once all rows up to and including a step have been emitted. */
record EventTime(long step, long watermark, boolean idle) implements Serializable {
    static final EventTime NONE = new EventTime(-1, Long.MIN_VALUE, false);
}
