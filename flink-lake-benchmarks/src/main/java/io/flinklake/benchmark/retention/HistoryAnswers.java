package io.flinklake.benchmark.retention;

import io.flinklake.benchmark.Answer;
import io.flinklake.benchmark.DuckDbEngine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** Computes the reference answers with DuckDB, over the rows that remain after some steps of the {@link History}. */
final class HistoryAnswers {
    private HistoryAnswers() {}

    static Map<RetentionShape, Checksum> after(long steps, List<RetentionShape> shapes, Path folder)
            throws IOException, SQLException {
        Path file = Files.write(Files.createDirectories(folder).resolve("history.csv"), replay(steps));
        try (DuckDbEngine duckDb = new DuckDbEngine(Runtime.getRuntime().availableProcessors())) {
            duckDb.execute("CREATE TABLE t (%s)".formatted(History.COLUMNS));
            duckDb.execute("COPY t FROM %s (HEADER false)".formatted(DuckDbEngine.literal(file)));
            return in(duckDb, shapes);
        } finally {
            Files.delete(file);
        }
    }

    /** The answers over DuckDB's table {@code t}. */
    static Map<RetentionShape, Checksum> in(DuckDbEngine duckDb, List<RetentionShape> shapes) {
        RetentionShape.HALVES.forEach(duckDb::execute);
        Map<RetentionShape, Checksum> answers = new HashMap<>();
        shapes.forEach(shape -> answers.put(shape, checksum(duckDb.query(shape.reference()))));
        return answers;
    }

    private static Iterable<String> replay(long steps) {
        Map<Long, RowData> rows = new LinkedHashMap<>();
        for (long step = 0; step < steps; step++) {
            History.emit(step, change -> {
                if (change.getRowKind() == RowKind.DELETE) {
                    rows.remove(change.getLong(0));
                } else {
                    rows.put(change.getLong(0), change);
                }
            });
        }
        return rows.values().stream().map(HistoryAnswers::line).toList();
    }

    private static String line(RowData row) {
        return row.getLong(0) + "," + row.getLong(1) + "," + row.getLong(2) + "," + row.getLong(3) + ","
                + row.getTimestamp(4, 3).toTimestamp();
    }

    private static Checksum checksum(Answer answer) {
        Checksum checksum = Checksum.EMPTY;
        for (Row row : answer.rows()) {
            checksum = checksum.plus(
                    1,
                    IntStream.range(0, row.getArity())
                            .mapToLong(i -> number(row.getField(i)))
                            .toArray());
        }
        return checksum;
    }

    private static long number(@Nullable Object value) {
        if (value instanceof LocalDateTime time) {
            return time.toInstant(ZoneOffset.UTC).toEpochMilli();
        }
        return value == null ? Checksum.NULL : ((Number) value).longValue();
    }
}
