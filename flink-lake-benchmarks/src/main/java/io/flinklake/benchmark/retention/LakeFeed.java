package io.flinklake.benchmark.retention;

import io.flinklake.benchmark.DuckDbEngine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.util.FileUtils;
import org.apache.iceberg.TableMetadataParser;

/**
 * A lake table with a waterline and {@link #COMMITS} commits. Each commit inserts a share of the rows, a little out of
 * time order, and updates and deletes a twentieth each of the share before. No two rows have the same time.
 */
record LakeFeed(long keys, long rows, Path folder) {
    static final int COMMITS = 6;
    static final int UNFROZEN_COMMITS = 2;

    private static final long MILLIS_PER_ROW = 10;
    private static final int SHUFFLED_ROWS = 100;
    private static final LocalDateTime START = LocalDateTime.parse("2024-01-01T00:00:00");

    /** Rounds the rows up, so that each commit holds whole runs of shuffled rows. */
    static LakeFeed of(long keys, long rows, Path parent) {
        long unit = (long) COMMITS * SHUFFLED_ROWS;
        long whole = (rows + unit - 1) / unit * unit;
        return new LakeFeed(keys, whole, parent.resolve(keys + "-keys-" + whole + "-rows"));
    }

    /** Writes the table, and returns DuckDB's answers over its final rows. */
    Map<RetentionShape, Checksum> write(List<RetentionShape> shapes, boolean reuses)
            throws IOException, SQLException, InterruptedException, ExecutionException {
        Path complete = folder.resolve("complete");
        if (!reuses || !Files.exists(complete)) {
            FileUtils.deleteDirectory(folder.toFile());
        }
        Path changes = Files.createDirectories(folder).resolve("changes.parquet");
        try (DuckDbEngine duckDb = new DuckDbEngine(Runtime.getRuntime().availableProcessors())) {
            // Both factors are primes, so the first spreads the rows over all keys and the second permutes each run of
            // times.
            duckDb.execute("""
        CREATE TABLE inserts AS SELECT id // %d AS step, false AS deletes, id, (hash(id) %% 2)::BIGINT AS side,
          id * 7919 %% %d AS k, (hash(id, 1) %% 1000000)::BIGINT AS v,
          TIMESTAMP '%s' + to_milliseconds(%d * (id - id %% %d + id * 37 %% %<d)) AS ts
        FROM range(%d) AS numbers (id)""".formatted(share(), keys, START + ":00", MILLIS_PER_ROW, SHUFFLED_ROWS, rows));
            duckDb.execute("""
        CREATE TABLE changes AS FROM inserts UNION ALL
        SELECT step + 1, hash(id, 2) %% 20 = 0, id, side, k, (hash(id, 3) %% 1000000)::BIGINT, ts FROM inserts
        WHERE hash(id, 2) %% 20 < 2 AND step + 1 < %d""".formatted(COMMITS));
            duckDb.execute("COPY (FROM changes ORDER BY step, id) TO " + DuckDbEngine.literal(changes));
            duckDb.execute(
                    "CREATE TABLE t AS SELECT id, side, k, v, ts FROM changes QUALIFY step = MAX(step) OVER (PARTITION BY id) AND NOT deletes");
            if (!Files.exists(complete)) {
                commit(changes);
                Files.createFile(complete);
            }
            return HistoryAnswers.in(duckDb, shapes);
        }
    }

    /** Declares the table as {@code history}, to be read from its first commit on. */
    void declareIn(TableEnvironment session) throws IOException {
        Path metadata = table().resolve("metadata");
        Path newest =
                metadata.resolve("v" + Files.readString(metadata.resolve("version-hint.text")) + ".metadata.json");
        long first = TableMetadataParser.fromJson(Files.readString(newest))
                .snapshotLog()
                .get(0)
                .snapshotId();
        session.executeSql(definition(", 'scan.snapshot-id' = '" + first + "'"));
    }

    /** A watermark that only the last commit passes. */
    long lastWatermark() {
        return START.toInstant(ZoneOffset.UTC).toEpochMilli()
                + (rows - UNFROZEN_COMMITS * share() - share() / 2) * MILLIS_PER_ROW;
    }

    private void commit(Path changes) throws InterruptedException, ExecutionException {
        TableEnvironment session = TableEnvironment.create(EnvironmentSettings.inBatchMode());
        session.getConfig().set("parallelism.default", "1");
        session.executeSql(definition(""));
        session.executeSql(
                "CREATE TABLE changes (step BIGINT, deletes BOOLEAN, %s) WITH ('connector' = 'lake', 'path' = %s)"
                        .formatted(History.COLUMNS.replace("(3)", "(6)"), DuckDbEngine.literal(changes)));
        session.executeSql("INSERT INTO history SELECT id, side, k, v, ts FROM changes WHERE step = 0")
                .await();
        for (int step = 1; step < COMMITS; step++) {
            session.executeSql("""
        MERGE INTO history AS h USING (SELECT * FROM changes WHERE step = %d) AS c ON h.id = c.id
        WHEN MATCHED AND c.deletes THEN DELETE WHEN MATCHED THEN UPDATE SET v = c.v
        WHEN NOT MATCHED THEN INSERT (id, side, k, v, ts) VALUES (c.id, c.side, c.k, c.v, c.ts)""".formatted(step)).await();
        }
    }

    private String definition(String moreOptions) {
        return """
      CREATE TABLE history (%s, PRIMARY KEY (id) NOT ENFORCED, WATERMARK FOR ts AS SOURCE_WATERMARK())
      WITH ('connector' = 'lake', 'path' = %s, 'waterline.lateness' = '%d ms'%s)""".formatted(
                        History.COLUMNS,
                        DuckDbEngine.literal(table()),
                        UNFROZEN_COMMITS * share() * MILLIS_PER_ROW,
                        moreOptions);
    }

    private Path table() {
        return folder.resolve("table");
    }

    private long share() {
        return rows / COMMITS;
    }
}
