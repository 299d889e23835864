package io.flinklake.benchmark.stream;

import io.flinklake.benchmark.Answer;
import io.flinklake.benchmark.SplitMix;
import java.io.Serializable;
import java.util.BitSet;
import java.util.List;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.types.Row;

/**
 * The stream suite's input, as a function of a row's number: first each key in order, then updates of keys that are
 * drawn evenly, with repeats. Every column but the key is new in an update.
 */
record Upserts(long keys, long updates) implements Serializable {
    static final TypeInformation<Row> TYPE =
            Types.ROW_NAMED(new String[] {"id", "k", "v", "s"}, Types.LONG, Types.LONG, Types.DOUBLE, Types.STRING);

    /** The input rows numbered from {@code from}, inclusive, to {@code to}, exclusive. */
    record Stretch(Upserts input, long from, long to) {
        long rows() {
            return to - from;
        }
    }

    Stretch load() {
        return new Stretch(this, 0, keys);
    }

    Stretch changes() {
        return new Stretch(this, keys, keys + updates);
    }

    Upserts dividedBy(int divisor) {
        return new Upserts(Math.max(1, keys / divisor), Math.max(1, updates / divisor));
    }

    Row row(long number) {
        long first = SplitMix.of(number);
        long second = SplitMix.of(first);
        long third = SplitMix.of(second);
        return Row.of(
                number < keys ? number : Math.floorMod(first, keys),
                second >>> 32,
                Math.floorMod(third, 1_000_000) / 100.0,
                SplitMix.hex(first));
    }

    /** The answer to {@code ScanSuite.FULL_AGGREGATE} after the last update, found without any engine. */
    Answer aggregate() {
        BitSet seen = new BitSet();
        long ids = 0;
        long ks = 0;
        double vs = 0;
        long characters = 0;
        for (long number = keys + updates - 1; number >= 0; number--) {
            Row row = row(number);
            int id = Math.toIntExact(row.<Long>getFieldAs(0));
            if (!seen.get(id)) {
                seen.set(id);
                ids += id;
                ks += row.<Long>getFieldAs(1);
                vs += row.<Double>getFieldAs(2);
                characters += row.<String>getFieldAs(3).length();
            }
        }
        return new Answer(List.of(Row.of(seen.cardinality(), ids, ks, vs, characters)));
    }
}
