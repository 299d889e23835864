package io.flinklake.parquet.convert;

import java.io.Serializable;
import java.time.ZoneId;
import java.time.ZoneOffset;

/**
 * How to read dates and timestamps that were stored in a legacy calendar or a local time zone.
 *
 * @param session the session's time zone, used where a file names none
 * @param isLocal whether Flink's Parquet format stored the times as instants in that zone, as it does by default
 */
public record TimeOptions(OldCalendar oldCalendar, ZoneId session, boolean isLocal) implements Serializable {
    public static final TimeOptions AS_STORED = new TimeOptions(OldCalendar.IGNORE, ZoneOffset.UTC, false);

    /** How to treat a file whose footer declares Spark's legacy calendar, which is Julian before October 1582. */
    public enum OldCalendar {
        /** Reads the values as stored, as Iceberg's readers do. */
        IGNORE,
        CONVERT,
        /** A value that would need converting is an error. */
        REFUSE
    }
}
