package io.flinklake.benchmark.keys;

import static java.util.stream.Collectors.joining;

import io.flinklake.benchmark.Jobs;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.ObjDoubleConsumer;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;

/** A streaming lookup join on a table's primary key, with no option set. Its time includes the filling of any cache. */
final class LookupJob {
    private static final int ROWS_PER_MARK = 100;
    private static final AtomicLong ROWS = new AtomicLong();
    private static final LongAdder SUM = new LongAdder();

    /** When the first row came, and every hundredth after it. */
    private static volatile AtomicLongArray marks = new AtomicLongArray(0);

    private LookupJob() {}

    /** A job that exceeds the limit is stopped. It then reports its rate so far, and its answer is not checked. */
    static void measure(KeyedTable table, long lookups, Duration limit, ObjDoubleConsumer<Figure> figures)
            throws Exception {
        KeyedRows data = table.data();
        StreamExecutionEnvironment environment = table.environment(Map.of());
        StreamTableEnvironment session = table.session(environment);
        session.createTemporaryView(
                "probes",
                environment.fromSequence(0, lookups - 1).map(data::lookup, data.lookupType()),
                Schema.newBuilder().columnByExpression("proc", "PROCTIME()").build());
        String condition =
                table.key().stream().map(name -> "p." + name + " = t." + name).collect(joining(" AND "));
        // With several subtasks, each engine is asked to give each of them a share of the keys.
        String hint = table.parallelism() > 1 ? "/*+ LOOKUP('table' = 't', 'shuffle' = 'true') */" : "";
        session.toDataStream(session.sqlQuery(
                        "SELECT %s t.k, t.v, t.s FROM probes p LEFT JOIN t FOR SYSTEM_TIME AS OF p.proc ON %s"
                                .formatted(hint, condition)))
                .map(LookupJob::count, Types.BOOLEAN)
                .sinkTo(new DiscardingSink<>());
        ROWS.set(0);
        SUM.reset();
        marks = new AtomicLongArray((int) (lookups / ROWS_PER_MARK + 1));
        Jobs.settle();
        long start = System.nanoTime();
        boolean ended = Jobs.await(environment.executeAsync(), limit);
        double seconds = ended ? (System.nanoTime() - start) / 1e9 : limit.toMillis() / 1e3;
        List<Long> found = List.of(ROWS.get(), SUM.sum());
        List<Long> expected = List.of(lookups, data.sumOfLookups(lookups));
        if (ended && !found.equals(expected)) {
            throw new WrongAnswerException(table.contender(), found, expected);
        }
        figures.accept(Figure.LOOKUPS, ROWS.doubleValue() / seconds);
        int last = (int) ((ROWS.get() - 1) / ROWS_PER_MARK);
        figures.accept(
                Figure.WARM_LOOKUPS,
                last < 2
                        ? Double.NaN
                        : 1e9 * ROWS_PER_MARK * (last - last / 2) / (double) (marks.get(last) - marks.get(last / 2)));
        figures.accept(Figure.FIRST_ROW, ROWS.get() == 0 ? Double.NaN : (marks.get(0) - start) / 1e9);
    }

    private static boolean count(Row joined) {
        long row = ROWS.getAndIncrement();
        if (row % ROWS_PER_MARK == 0) {
            marks.set((int) (row / ROWS_PER_MARK), System.nanoTime());
        }
        if (joined.getField(0) instanceof Long k) {
            SUM.add(k);
        }
        return true;
    }
}
