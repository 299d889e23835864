package io.flinklake.scan.folder;

import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.TemporalAccessor;
import java.util.Locale;

/** Parses a point in time as people and tools write it: a date, then perhaps a time, then perhaps an offset. */
public final class TimeText {
    private static final DateTimeFormatter FORMAT = new DateTimeFormatterBuilder()
            .append(DateTimeFormatter.ISO_LOCAL_DATE_TIME)
            .optionalStart()
            .parseLenient()
            .appendOffset("+HH:mm", "Z")
            .toFormatter(Locale.ROOT)
            .withResolverStyle(ResolverStyle.STRICT);

    private TimeText() {}

    /** Parses a time, using the given zone if it has no offset. Throws {@code DateTimeException} for invalid text. */
    public static Instant parse(String text, ZoneId zone) {
        String iso = text.strip().replaceFirst(" ", "T");
        TemporalAccessor time =
                FORMAT.parseBest(iso.contains("T") ? iso : iso + "T00:00", OffsetDateTime::from, LocalDateTime::from);
        return time instanceof OffsetDateTime exact
                ? exact.toInstant()
                : ((LocalDateTime) time).atZone(zone).toInstant();
    }
}
