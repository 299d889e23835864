package io.flinklake.source.step;

/**
 * The part of a snapshot range that one step of a stream with a waterline emits: the splits whose earliest time lies
 * between {@code from} and {@code until}.
 *
 * @param fieldId the field id of the time column
 * @param number counts the slices of a snapshot range from 0
 * @param from inclusive
 * @param until exclusive. No row of a later slice lies before it
 * @param level the waterline's level once the slice has been emitted
 */
public record TimeSlice(int fieldId, long number, long from, long until, long level) {
    public static TimeSlice whole(int fieldId, long level) {
        return new TimeSlice(fieldId, 0, Long.MIN_VALUE, Long.MAX_VALUE, level);
    }

    public boolean isLast() {
        return until == Long.MAX_VALUE;
    }

    public boolean isWhole() {
        return number == 0 && isLast();
    }
}
