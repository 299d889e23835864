package io.flinklake.planner.expression;

import static java.util.Objects.requireNonNull;

import io.flinklake.hash.LongRange;
import io.flinklake.predicate.Bounds;
import io.flinklake.predicate.ValueSet;
import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import io.flinklake.vector.LeafVector;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/**
 * A span of a time column's values, cut into local days or hours. A change of the zone's offset starts a bucket too.
 *
 * @param starts the first value of each bucket, in sortable units, and then the end of the last
 */
record TimeBuckets(LogicalType type, List<BigInteger> starts) {
    private static final long DAY = 86_400;
    private static final int MOST_BUCKETS = 50_000;

    /** Flink's two sources of time zone rules agree from 1973 to 2037. The other span merely limits the work. */
    private static final LongRange ZONED_SECONDS = years(1973, 2037);

    private static final LongRange PLAIN_SECONDS = years(1970, 2100);

    /**
     * @param bounds those of the column, as far as they are known
     * @param seconds the length of a bucket
     */
    static TimeBuckets of(LogicalType type, Bounds bounds, long seconds, ZoneId sessionZone) {
        boolean isZoned = type.is(LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE);
        ZoneRules rules = (isZoned ? sessionZone : ZoneOffset.UTC).getRules();
        LongRange span = isZoned ? ZONED_SECONDS : PLAIN_SECONDS;
        long least = clamp(bounds.lower(), type, span, span.min());
        long from = least - intoBucket(least, seconds, rules);
        long to = clamp(bounds.upper(), type, span, span.max());
        List<BigInteger> starts = new ArrayList<>(List.of(toUnits(from, type)));
        for (long time = from; time <= to && starts.size() <= MOST_BUCKETS; ) {
            long next = time + seconds - intoBucket(time, seconds, rules);
            ZoneOffsetTransition change = rules.nextTransition(Instant.ofEpochSecond(time));
            time = change == null ? next : Math.min(next, change.toEpochSecond());
            starts.add(toUnits(time, type));
        }
        return new TimeBuckets(type, starts);
    }

    int size() {
        return starts.size() - 1;
    }

    /** One value of each bucket, and then NULL. */
    LeafVector samples() {
        LeafVector values = LeafVector.empty(type, starts.size());
        IntStream.range(0, size()).forEach(bucket -> values.append(start(bucket)));
        values.append(null);
        return values;
    }

    /** The values in the chosen buckets, and those outside all buckets. */
    ValueSet valuesOf(BitSet chosen) {
        List<SortableValue> cuts = new ArrayList<>();
        boolean isInside = true;
        for (int bucket = 0; bucket <= size(); bucket++) {
            if (isInside != (bucket == size() || chosen.get(bucket))) {
                isInside = !isInside;
                cuts.add(start(bucket));
            }
        }
        return new ValueSet(true, cuts);
    }

    private SortableValue start(int bucket) {
        return requireNonNull(SortableValues.ofUnits(type, starts.get(bucket)));
    }

    private static BigInteger toUnits(long second, LogicalType type) {
        return type.is(LogicalTypeRoot.DATE)
                ? BigInteger.valueOf(second / DAY)
                : BigInteger.valueOf(second).multiply(BigInteger.TEN.pow(SortableValues.scale(type)));
    }

    private static long clamp(@Nullable SortableValue bound, LogicalType type, LongRange span, long unknown) {
        if (bound == null) {
            return unknown;
        }
        BigInteger units = SortableValues.toUnits(type, bound);
        BigInteger second = type.is(LogicalTypeRoot.DATE)
                ? units.multiply(BigInteger.valueOf(DAY))
                : units.divide(BigInteger.TEN.pow(SortableValues.scale(type)));
        return second.max(BigInteger.valueOf(span.min()))
                .min(BigInteger.valueOf(span.max()))
                .longValueExact();
    }

    private static LongRange years(int from, int until) {
        return new LongRange(
                LocalDate.of(from, 1, 2).toEpochDay() * DAY,
                LocalDate.of(until, 1, 1).toEpochDay() * DAY);
    }

    /** The seconds since the start of the local day or hour. */
    private static long intoBucket(long time, long seconds, ZoneRules rules) {
        return Math.floorMod(time + rules.getOffset(Instant.ofEpochSecond(time)).getTotalSeconds(), seconds);
    }
}
