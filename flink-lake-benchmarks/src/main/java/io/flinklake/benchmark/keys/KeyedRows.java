package io.flinklake.benchmark.keys;

import io.flinklake.benchmark.Answer;
import io.flinklake.benchmark.SplitMix;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.types.Row;

/**
 * The rows of a table, of its upserts and of the lookups in it, each as a function of a number. The upserts alternate
 * between a random key of the table and a new key. A key always stays in one partition.
 */
record KeyedRows(KeyKind keys, long rows, int partitions) implements Serializable {
    static final int UPSERTS_PER_CHECKPOINT = 20_000;
    static final String TOTALS = "SELECT COUNT(*), SUM(k), SUM(CAST(CHAR_LENGTH(s) AS BIGINT)) FROM t";
    private static final int TEXT_LENGTH = 32;

    String columns() {
        return "id %s NOT NULL, part INT NOT NULL, k BIGINT, v DOUBLE, s STRING".formatted(keys.sqlType());
    }

    TypeInformation<Row> type() {
        return Types.ROW_NAMED(
                new String[] {"id", "part", "k", "v", "s"},
                keys.type(),
                Types.INT,
                Types.LONG,
                Types.DOUBLE,
                Types.STRING);
    }

    TypeInformation<Row> lookupType() {
        return Types.ROW_NAMED(new String[] {"id", "part"}, keys.type(), Types.INT);
    }

    Row loaded(long number) {
        return row(number, number);
    }

    Row upsert(long number) {
        return row(upsertedKey(number), rows + number);
    }

    /** The key to look up, and its partition. One in eleven is not in the table. */
    Row lookup(long number) {
        long key = lookedUpKey(number);
        return Row.of(keys.key(key), partition(key));
    }

    /** The sum of {@code k} over the rows that the first lookups find before any upsert. */
    long sumOfLookups(long count) {
        return LongStream.range(0, count)
                .map(this::lookedUpKey)
                .filter(key -> key < rows)
                .map(KeyedRows::k)
                .sum();
    }

    /** The answer to {@link #TOTALS} after some upserts, found without any engine. */
    Answer totals(long upserts) {
        Map<Long, Long> versions = new HashMap<>();
        for (long number = 0; number < upserts; number++) {
            versions.put(upsertedKey(number), rows + number);
        }
        long count = rows;
        long sum = LongStream.range(0, rows).map(KeyedRows::k).sum();
        for (Map.Entry<Long, Long> last : versions.entrySet()) {
            boolean isNew = last.getKey() >= rows;
            count += isNew ? 1 : 0;
            sum += k(last.getValue()) - (isNew ? 0 : k(last.getKey()));
        }
        return new Answer(List.of(Row.of(count, sum, count * TEXT_LENGTH)));
    }

    private long upsertedKey(long number) {
        return number % 2 == 0 ? Math.floorMod(SplitMix.of(~number), rows) : rows + number / 2;
    }

    private long lookedUpKey(long number) {
        return Math.floorMod(SplitMix.of(Long.MIN_VALUE + number), rows + rows / 10);
    }

    private Row row(long key, long version) {
        return Row.of(
                keys.key(key), partition(key), k(version), k(version) % 1_000_000 / 100.0, SplitMix.hex(~version));
    }

    private int partition(long key) {
        return Math.floorMod(SplitMix.of(Long.MAX_VALUE - key), partitions);
    }

    private static long k(long version) {
        return SplitMix.of(3 * version + 1) >>> 32;
    }
}
