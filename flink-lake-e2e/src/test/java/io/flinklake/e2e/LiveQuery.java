package io.flinklake.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/** A running streaming query, and the changelog that it has emitted. */
public final class LiveQuery {
    public final JobClient job;
    private final List<Row> log = new ArrayList<>();
    private volatile Throwable failure;

    public LiveQuery(TableResult result) {
        job = result.getJobClient().orElseThrow();
        Thread reader = new Thread(() -> {
            try {
                result.collect().forEachRemaining(row -> {
                    synchronized (log) {
                        log.add(row);
                    }
                });
            } catch (RuntimeException e) {
                failure = e;
            }
        });
        reader.setDaemon(true);
        reader.start();
    }

    /** In the order of arrival, as {@code +I 1|a}. */
    public List<String> log() {
        return changes().stream()
                .map(row -> row.getKind().shortString() + " " + text(row))
                .toList();
    }

    public List<String> rows() {
        return sum(changes());
    }

    /** What a changelog adds up to. It must never retract a row that it does not hold. */
    public static List<String> sum(List<Row> changes) {
        Map<String, Integer> counts = new TreeMap<>();
        for (Row row : changes) {
            boolean adds = row.getKind() == RowKind.INSERT || row.getKind() == RowKind.UPDATE_AFTER;
            if (counts.merge(text(row), adds ? 1 : -1, Integer::sum) < 0) {
                throw new IllegalStateException("Retracted before it was emitted: " + row);
            }
        }
        return counts.entrySet().stream()
                .flatMap(row -> Collections.nCopies(row.getValue(), row.getKey()).stream())
                .toList();
    }

    public LiveQuery awaitRows(String... expected) {
        return awaitRows(List.of(expected));
    }

    public LiveQuery awaitRows(List<String> expected) {
        List<String> sorted = expected.stream().sorted().toList();
        Eventually.holds(() -> assertThat(rows()).isEqualTo(sorted));
        return this;
    }

    public void awaitFailure(String... phrases) {
        Eventually.holds(() -> assertThat(failure).isNotNull());
        for (String phrase : phrases) {
            assertThat(failure).hasStackTraceContaining(phrase);
        }
    }

    public List<Row> changes() {
        if (failure != null) {
            throw new IllegalStateException("The query failed", failure);
        }
        synchronized (log) {
            return List.copyOf(log);
        }
    }

    private static String text(Row row) {
        return DuckDb.asRows(List.of(row)).get(0);
    }
}
