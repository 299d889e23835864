package io.flinklake.benchmark.merge;

import io.flinklake.benchmark.Answer;
import io.flinklake.benchmark.SplitMix;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.types.Row;

/**
 * The rows of a table and the changes to it, each as a function of a number. The first numbers are the loaded rows. Three in
 * four changes go to a loaded key, with a skew towards some of them, and the rest bring new keys.
 */
record MergeRows(long rows, long changes) implements Serializable {
    static final String COLUMNS = "id STRING NOT NULL, version BIGINT, a BIGINT, b BIGINT, s STRING";
    static final int VERSION = 1;
    static final int A = 2;
    static final int B = 3;
    static final int S = 4;
    static final String TOTALS =
            "SELECT COUNT(*), SUM(version), SUM(a), SUM(b), SUM(CAST(CHAR_LENGTH(s) AS BIGINT)) FROM t";
    static final TypeInformation<Row> TYPE = Types.ROW_NAMED(
            new String[] {"id", "version", "a", "b", "s"},
            Types.STRING,
            Types.LONG,
            Types.LONG,
            Types.LONG,
            Types.STRING);

    /** A change's version is up to this far behind its number. */
    private static final int DISORDER = 200_000;

    /** Every second change leaves {@code b} and {@code s} NULL. */
    Row row(long number) {
        long random = SplitMix.of(3 * number + 1) >>> 1;
        boolean isWhole = number < rows || random % 2 == 0;
        return Row.of(
                SplitMix.hex(key(number)),
                number < rows ? 0 : number + DISORDER - random % DISORDER,
                (random >> 20) % 1000,
                isWhole ? (random >> 30) % 1_000_000 : null,
                isWhole ? SplitMix.hex(~number).substring((int) ((random >> 50) % 16)) : null);
    }

    /** The answer to {@link #TOTALS} after all changes, found without any engine. */
    Answer totals(BinaryOperator<Row> merge) {
        Map<Long, Row> table = new HashMap<>();
        for (long number = 0; number < rows + changes; number++) {
            Row row = row(number);
            row.setField(0, null);
            row.setField(S, row.getField(S) instanceof String text ? (Object) (long) text.length() : null);
            table.merge(key(number), row, merge);
        }
        Row totals = new Row(S + 1);
        totals.setField(0, (long) table.size());
        for (int column = VERSION; column <= S; column++) {
            int summed = column;
            totals.setField(
                    column,
                    table.values().stream()
                            .mapToLong(row -> row.getField(summed) instanceof Long value ? value : 0)
                            .sum());
        }
        return new Answer(List.of(totals));
    }

    private long key(long number) {
        double uniform = (double) (SplitMix.of(~number) >>> 11) / (1L << 53);
        return number < rows || number % 4 == 0 ? number : (long) (uniform * uniform * (double) rows);
    }
}
