package io.flinklake.parquet.convert;

import java.io.Serializable;
import java.time.ZoneId;
import java.time.ZoneOffset;

/**
 * What is done about times that their writer stored in a calendar or a zone of its own.
 *
 * @param session the zone that counts where a file names none
 * @param isLocal whether Flink's Parquet format stored the times as instants in that zone, as it does by default
 */
public record TimeOptions(OldCalendar oldCalendar, ZoneId session, boolean isLocal) implements Serializable {
    public static final TimeOptions AS_STORED = new TimeOptions(OldCalendar.IGNORE, ZoneOffset.UTC, false);

    /** For a file whose footer declares Spark's legacy calendar, which is Julian before October 1582. */
    public enum OldCalendar {
        /** As Iceberg's readers do. */
        IGNORE,
        CONVERT,
        /** A value that would need converting is an error. */
        REFUSE
    }
}
