package io.flinklake.parquet.convert;

import io.flinklake.parquet.format.Annotation;
import io.flinklake.parquet.format.Footer;
import io.flinklake.parquet.format.PhysicalType;
import io.flinklake.parquet.format.SchemaNode;
import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Calendar;
import java.util.GregorianCalendar;
import java.util.TimeZone;
import java.util.function.LongUnaryOperator;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Reads dates and timestamps that were written through {@code java.sql.Date} and {@code java.sql.Timestamp}. Those
 * classes use the Julian calendar before October 1582, and know no zone offsets from before 1900. Each stored number is
 * rebased to the date and wall-clock time that its writer meant.
 */
public final class LegacyTimes {
    private static final long MILLIS_PER_DAY = 86_400_000;
    private static final long FIRST_GREGORIAN_DAY = LocalDate.of(1582, 10, 15).toEpochDay();
    /** From this instant on, the legacy classes and {@code java.time} agree in every time zone. */
    private static final long AGREED_MILLIS = LocalDate.of(1900, 1, 2).toEpochDay() * MILLIS_PER_DAY;

    private static final String SPARK = "org.apache.spark.";

    private LegacyTimes() {}

    /** Puts the calendar or time zone correction that the file's writer needs, if any, before the plain conversion. */
    public static Conversion withRebase(Conversion plain, SchemaNode leaf, Footer footer, TimeOptions options) {
        boolean isInt96 = leaf.type() == PhysicalType.INT96;
        boolean isTimestamp =
                isInt96 || (leaf.kind() == Annotation.Kind.TIMESTAMP && leaf.type() == PhysicalType.INT64);
        if (options.isLocal()
                && (isInt96 || (isTimestamp && footer.schema().name().equals("flink_schema")))) {
            return new Shift(leaf, Long.MAX_VALUE, () -> clockTimes(options.session(), ZoneOffset.UTC), plain);
        }
        if (options.oldCalendar() == TimeOptions.OldCalendar.IGNORE || !isOldCalendar(leaf, footer)) {
            return plain;
        }
        boolean isDate = leaf.kind() == Annotation.Kind.DATE;
        long limit = isDate ? FIRST_GREGORIAN_DAY * MILLIS_PER_DAY : AGREED_MILLIS;
        if (options.oldCalendar() == TimeOptions.OldCalendar.REFUSE) {
            return new Shift(leaf, limit, () -> LegacyTimes::refuse, plain);
        }
        String named = footer.keyValueMetadata(SPARK + "timeZone");
        ZoneId zone = isDate ? ZoneOffset.UTC : named == null ? options.session() : ZoneId.of(named, ZoneId.SHORT_IDS);
        return new Shift(leaf, limit, () -> clockTimes(zone, zone), plain);
    }

    /**
     * Whether the footer says that Spark stored this column in its legacy calendar, which Spark always did before 3.0.
     */
    public static boolean isOldCalendar(SchemaNode leaf, Footer footer) {
        String version = footer.keyValueMetadata(SPARK + "version");
        if (leaf.type() == PhysicalType.INT96) {
            return footer.keyValueMetadata(SPARK + "legacyINT96") != null
                    || (version != null && version.matches("([012]|3\\.0)\\..*"));
        }
        boolean isAffected = (leaf.kind() == Annotation.Kind.DATE && leaf.type() == PhysicalType.INT32)
                || (leaf.kind() == Annotation.Kind.TIMESTAMP
                        && leaf.type() == PhysicalType.INT64
                        && leaf.annotation().instant());
        return isAffected
                && (footer.keyValueMetadata(SPARK + "legacyDateTime") != null
                        || (version != null && version.matches("[012]\\..*")));
    }

    /**
     * A function on epoch milliseconds that keeps the wall-clock time. It reads that time with the legacy calendar in
     * the zone {@code written}, and returns the instant of the same time in the zone {@code read}.
     */
    private static LongUnaryOperator clockTimes(ZoneId written, ZoneId read) {
        GregorianCalendar old = new GregorianCalendar(TimeZone.getTimeZone(written));
        return millis -> {
            old.setTimeInMillis(millis);
            int year =
                    old.get(Calendar.ERA) == GregorianCalendar.BC ? 1 - old.get(Calendar.YEAR) : old.get(Calendar.YEAR);
            // February 29 of a Julian leap year may not exist in the ISO calendar. It becomes March 1, as in Spark.
            return LocalDate.of(year, old.get(Calendar.MONTH) + 1, 1)
                                    .plusDays(old.get(Calendar.DAY_OF_MONTH) - 1L)
                                    .atTime(
                                            old.get(Calendar.HOUR_OF_DAY),
                                            old.get(Calendar.MINUTE),
                                            old.get(Calendar.SECOND))
                                    .atZone(read)
                                    .toEpochSecond()
                            * 1000
                    + old.get(Calendar.MILLISECOND);
        };
    }

    private static long refuse(long millis) {
        throw new ValueException(
                "it has a value from before 1900 in Spark's legacy calendar, which Iceberg's readers would misread. Copy the rows with INSERT instead");
    }

    /**
     * Shifts each stored value that lies before a limit. That can reorder values, so bounds that reach before the limit
     * are unusable.
     *
     * @param limit in epoch milliseconds
     * @param shifts creates the function that shifts epoch milliseconds; that function need not be thread-safe
     */
    private record Shift(SchemaNode leaf, long limit, Supplier<LongUnaryOperator> shifts, Conversion plain)
            implements Conversion {
        @Override
        public LeafVector apply(LeafVector stored) {
            LongUnaryOperator shift = shifts.get();
            LeafVector values = stored instanceof BytesVector bytes ? copy(bytes) : stored;
            for (int i = 0; i < values.size(); i++) {
                if (!values.isNullAt(i) && millis(values, i) < limit) {
                    move(values, i, shift.applyAsLong(millis(values, i)) - millis(values, i));
                }
            }
            return plain.apply(values);
        }

        @Override
        public boolean keepsBounds(LeafVector stored) {
            return IntStream.range(0, stored.size()).allMatch(i -> millis(stored, i) >= limit);
        }

        private long millis(LeafVector values, int i) {
            if (values instanceof BytesVector bytes) {
                return Times.julianMillis(bytes, i);
            }
            long value = ((LongVector) values).values()[i];
            return leaf.kind() == Annotation.Kind.DATE ? value * MILLIS_PER_DAY : Math.floorDiv(value, unitsPerMilli());
        }

        private void move(LeafVector values, int i, long millis) {
            if (values instanceof BytesVector bytes) {
                // The nanoseconds may overflow their day. The plain conversion carries the excess into the date.
                ByteBuffer int96 = ByteBuffer.wrap(bytes.data()).order(ByteOrder.LITTLE_ENDIAN);
                int96.putLong(bytes.start(i), int96.getLong(bytes.start(i)) + millis * 1_000_000);
            } else {
                ((LongVector) values).values()[i] +=
                        leaf.kind() == Annotation.Kind.DATE ? millis / MILLIS_PER_DAY : millis * unitsPerMilli();
            }
        }

        private long unitsPerMilli() {
            return Rescale.powerOfTen(leaf.annotation().scale() - 3);
        }

        /**
         * Copies the values before they are changed in place, since the vector may share its bytes with a dictionary.
         */
        private BytesVector copy(BytesVector stored) {
            BytesVector copy = BytesVector.ofWidth(leaf.width(), stored.size());
            for (int i = 0; i < stored.size(); i++) {
                if (!stored.isNullAt(i)) {
                    System.arraycopy(stored.data(), stored.start(i), copy.data(), copy.start(i), leaf.width());
                }
            }
            copy.addNullsOf(stored);
            return copy;
        }
    }
}
