package io.flinklake.e2e.merge;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.PathProcedures;
import io.flinklake.e2e.ScriptedTables;
import io.flinklake.e2e.StreamCase;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Two jobs write shuffled changes of the same keys, while they fail, are rescaled, and the table is compacted. The changes are
 * chosen so that the result does not depend on how the jobs interleave, and plain maps compute it.
 */
class RandomMergesITCase extends StreamCase {
    private static final int KEYS = 150;
    private static final int CHANGES = 1500;
    private static final String COLUMNS = "id BIGINT, p BIGINT, a BIGINT, b BIGINT, version BIGINT";
    private static final String TABLE = "(" + COLUMNS + ", PRIMARY KEY (id) NOT ENFORCED)";
    private static final int P = 1;
    private static final int A = 2;
    private static final int B = 3;
    private static final int VERSION = 4;

    private final List<GenericRowData> first = new ArrayList<>();
    private final List<GenericRowData> second = new ArrayList<>();
    private final Map<Long, Long[]> model = new HashMap<>();
    private Random random;

    @ParameterizedTest
    @CsvSource({"1, 3, ''", "2, 2, 'bucket(3, p)'"})
    void theNewestVersionWins(long seed, int format, String partitioning) throws Exception {
        random = new Random(seed);
        for (long version = 0; version < 2 * CHANGES; version++) {
            boolean deletes = random.nextInt(3) == 0;
            Long[] row = {key(), small(), small(), null, version};
            (random.nextBoolean() ? first : second).add(change(deletes ? RowKind.DELETE : RowKind.UPDATE_AFTER, row));
            model.compute(row[0], (key, old) -> deletes ? null : row);
        }
        Collections.shuffle(first, random);
        Collections.shuffle(second, random);

        run("*", "*", format, partitioning, "sequence.field=version");
    }

    @Test
    void theFirstRowStays() throws Exception {
        random = new Random(3);
        for (List<GenericRowData> log : List.of(first, second)) {
            Set<Long> seen = new HashSet<>();
            for (int i = 0; i < CHANGES; i++) {
                long key = random.nextInt(10 * KEYS);
                Long[] row = {key, key % 3, seen.add(key) ? key : -1, null, null};
                boolean deletes = row[A] < 0 && random.nextBoolean();
                log.add(change(deletes ? RowKind.DELETE : RowKind.INSERT, row));
                model.putIfAbsent(key, row);
            }
        }

        run("*", "*", 3, "truncate(1, p)", "merge-engine=first-row", "ignore-delete=true");
    }

    @ParameterizedTest
    @CsvSource({"4, 2, ''", "5, 3, 'truncate(1, p)'"})
    void eachJobUpdatesItsOwnColumns(long seed, int format, String partitioning) throws Exception {
        random = new Random(seed);
        for (long version = 0; version < CHANGES; version++) {
            boolean deletes = random.nextInt(5) == 0;
            Long[] grouped = {key(), null, random.nextInt(4) == 0 ? null : small(), null, version};
            first.add(change(deletes ? RowKind.DELETE : RowKind.INSERT, grouped));
            stored(grouped[0])[A] = deletes ? null : grouped[A];
            stored(grouped[0])[VERSION] = version;

            Long[] plain = {
                key(),
                random.nextBoolean() ? null : Long.valueOf(small() % 3),
                null,
                random.nextBoolean() ? null : small(),
                null
            };
            second.add(change(RowKind.UPDATE_AFTER, plain));
            for (int column : List.of(P, B)) {
                stored(plain[0])[column] = plain[column] != null ? plain[column] : stored(plain[0])[column];
            }
        }
        Collections.shuffle(first, random);

        run(
                "id, a, version",
                "id, p, b",
                format,
                partitioning,
                "merge-engine=partial-update",
                "fields.version.sequence-group=a");
    }

    @ParameterizedTest
    @CsvSource({"6, 3, ''", "7, 2, 'truncate(4, p)'"})
    void everyAmountIsAddedOnce(long seed, int format, String partitioning) throws Exception {
        random = new Random(seed);
        for (int i = 0; i < CHANGES; i++) {
            RowKind kind = RowKind.values()[random.nextInt(4)];
            Long[] amount = {key(), null, 1 + small(), null, null};
            first.add(change(kind, amount));
            stored(amount[0])[A] = Objects.requireNonNullElse(stored(amount[0])[A], 0L)
                    + (kind == RowKind.DELETE || kind == RowKind.UPDATE_BEFORE ? -amount[A] : amount[A]);

            Long[] row = {key(), small(), 1 + small(), small(), null};
            second.add(change(RowKind.INSERT, row));
            Long[] total = stored(row[0]);
            total[P] = Math.min(Objects.requireNonNullElse(total[P], row[P]), row[P]);
            total[A] = Objects.requireNonNullElse(total[A], 0L) + row[A];
            total[B] = Math.max(Objects.requireNonNullElse(total[B], row[B]), row[B]);
        }

        run(
                "id, a",
                "*",
                format,
                partitioning,
                "merge-engine=aggregation",
                "fields.p.aggregate-function=min",
                "fields.a.aggregate-function=sum",
                "fields.b.aggregate-function=max");
    }

    private void run(String firstColumns, String secondColumns, int format, String partitioning, String... options)
            throws Exception {
        declare(
                TABLE,
                Stream.concat(
                                Stream.of(options),
                                Stream.of("format-version=" + format, "partitioning=" + partitioning)
                                        .filter(option -> !option.endsWith("=")))
                        .toArray(String[]::new));
        sql.run("INSERT INTO t (id) SELECT 0 FROM (VALUES 1) AS v(n) WHERE n = 0");
        LiveQuery followed = stream("SELECT * FROM t");
        checkpointEvery("20 ms");
        streaming
                .set("restart-strategy.type", "fixed-delay")
                .set("restart-strategy.fixed-delay.attempts", "3")
                .set("restart-strategy.fixed-delay.delay", "0 s");
        AtomicBoolean firstFails = new AtomicBoolean(true);
        AtomicBoolean secondFails = new AtomicBoolean(true);
        String rescaled = insert("rescaled", second, secondColumns, secondFails);

        JobClient steady = job(insert("steady", first, firstColumns, firstFails));
        JobClient other = job(rescaled);
        Eventually.holds(() -> assertThat(iceberg().table().properties().getOrDefault("lake.stream-commits", ""))
                .contains(","));
        stop(other);
        streaming.set("parallelism.default", "3");
        other = job(rescaled);
        PathProcedures.callOn(sql, "compact", path);
        steady.getJobExecutionResult().get();
        other.getJobExecutionResult().get();

        List<String> expected = model.values().stream()
                .map(row -> Stream.of(row)
                        .map(value -> Objects.toString(value, "NULL"))
                        .collect(joining("|")))
                .sorted()
                .toList();
        assertThat(iceberg().rows()).isEqualTo(expected);
        followed.awaitRows(expected);
        assertThat(List.of(firstFails.get(), secondFails.get())).containsOnly(false);
    }

    private String insert(String name, List<GenericRowData> log, String columns, AtomicBoolean fails) {
        streaming.run(
                "CREATE TABLE %s (%s) %s",
                name,
                COLUMNS,
                ScriptedTables.with(new ScriptedTables.Script(log, ChangelogMode.all(), log.size() / 25, fails)));
        return "INSERT INTO t %s SELECT %s FROM %s"
                .formatted(columns.equals("*") ? "" : "(" + columns + ")", columns, name);
    }

    private Long[] stored(long key) {
        return model.computeIfAbsent(key, any -> new Long[] {key, null, null, null, null});
    }

    private Long key() {
        return (long) random.nextInt(KEYS);
    }

    private Long small() {
        return (long) random.nextInt(20);
    }

    private static GenericRowData change(RowKind kind, Long[] values) {
        return GenericRowData.ofKind(kind, (Object[]) values.clone());
    }
}
