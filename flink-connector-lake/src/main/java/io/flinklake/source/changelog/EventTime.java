package io.flinklake.source.changelog;

import java.io.Serializable;

/** The watermark of the whole table, which holds once all rows up to and including a step have been emitted. */
public record EventTime(long step, long watermark, boolean idle) implements Serializable {
    public static final EventTime NONE = new EventTime(-1, Long.MIN_VALUE, false);
}
