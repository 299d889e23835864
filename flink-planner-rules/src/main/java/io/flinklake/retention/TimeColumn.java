package io.flinklake.retention;

import java.io.Serializable;
import java.time.LocalDate;
import java.util.function.ToLongFunction;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/**
 * A column with a waterline. Once the watermark has reached the column's value plus the lag, no row with that value is
 * added or removed. That sum is the row's <em>time</em>.
 *
 * @param lag in milliseconds; for example about a day for a timestamp that was cast to DATE
 */
public record TimeColumn(int field, Form form, long lag) implements Serializable {
    private static final long MILLIS_PER_DAY = 86_400_000;
    private static final int[] DIGITS = {4, 2, 2, 2, 2, 2, 3};

    /** How a value stands for a point in time. The names are stored in compiled plans. */
    public enum Form {
        TIMESTAMP,
        DATE,
        /** A year number, as a BIGINT. */
        YEAR,
        /** A string with the digits of a time from the year down, to any precision and with any separators. */
        TEXT
    }

    /** Returns a function that computes a row's time. It is not thread-safe. */
    ToLongFunction<RowData> reader(RowType type) {
        ToLongFunction<RowData> value =
                switch (form) {
                    case TIMESTAMP -> {
                        int precision = LogicalTypeChecks.getPrecision(type.getTypeAt(field));
                        yield row -> row.getTimestamp(field, precision).getMillisecond();
                    }
                    case DATE -> row -> row.getInt(field) * MILLIS_PER_DAY;
                    case YEAR ->
                        row -> LocalDate.of((int) row.getLong(field), 1, 1).toEpochDay() * MILLIS_PER_DAY;
                    case TEXT -> row -> parse(row.getString(field).toBytes());
                };
        return row -> value.applyAsLong(row) + lag;
    }

    String layout() {
        return field + " " + form.name() + " " + lag;
    }

    private static long parse(byte[] text) {
        int[] parts = {0, 1, 1, 0, 0, 0, 0};
        int at = 0;
        for (int part = 0; part < DIGITS.length; part++) {
            while (at < text.length && !Character.isDigit(text[at])) {
                at++;
            }
            if (at == text.length) {
                break;
            }
            parts[part] = 0;
            for (int left = DIGITS[part]; left > 0; left--) {
                parts[part] =
                        10 * parts[part] + (at < text.length && Character.isDigit(text[at]) ? text[at++] - '0' : 0);
            }
        }
        return LocalDate.of(parts[0], parts[1], parts[2]).toEpochDay() * MILLIS_PER_DAY
                + ((parts[3] * 60L + parts[4]) * 60 + parts[5]) * 1000
                + parts[6];
    }
}
