package io.flinklake.e2e.tester;

import static java.util.stream.Collectors.joining;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.Sql;
import io.flinklake.e2e.script.Script.Step;
import io.flinklake.e2e.script.ScriptRunner;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.IOUtils;

/** One database in each of the three systems. Each is loaded when it is first needed. */
final class Engines implements AutoCloseable {
    final Database database;
    private final Path folder;
    private DuckDb duckDb;
    private ScriptRunner lake;
    private Path lakeFolder;
    private Sql neutralBatch;

    Engines(Database database, Path parent) {
        this.database = database;
        folder = parent.resolve(UUID.randomUUID().toString());
    }

    /** Has each table's state after each phase, and under the table's own name the last of them. */
    DuckDb duckDb() {
        if (duckDb == null) {
            duckDb = new DuckDb();
            // That rewrite gives a Top-1 over no rows a row of NULLs.
            duckDb.run("SET threads = 1; SET disabled_optimizers = 'top_n_window_elimination'; " + Nest.IN_DUCKDB);
            for (Table table : database.tables()) {
                for (int phase = 0; phase < database.phases(); phase++) {
                    loadDuckDb(table, phase);
                }
            }
            moveDuckDbTo(database.lastPhase());
        }
        return duckDb;
    }

    void moveDuckDbTo(int phase) {
        database.tables()
                .forEach(table ->
                        duckDb().run("CREATE OR REPLACE TABLE %s AS FROM %s", table.name(), table.nameAt(phase)));
    }

    List<String> duckDbRows(Node query) {
        query.views(Dialect.DUCKDB).forEach(duckDb()::run);
        return duckDb().rows(query.sql(Dialect.DUCKDB));
    }

    /** A session that has run these records, which must be the same in every call. */
    ScriptRunner lake(Supplier<List<Step>> setup) {
        if (lake == null) {
            lakeFolder = newFolder();
            ScriptRunner runner = new ScriptRunner(lakeFolder);
            setup.get().forEach(runner::run);
            lake = runner;
        }
        return lake;
    }

    Path newFolder() {
        return folder.resolve(UUID.randomUUID().toString());
    }

    Path lakeFolder() {
        return lakeFolder;
    }

    List<String> neutralBatchRows(Node query) {
        if (neutralBatch == null) {
            neutralBatch = neutral(Sql.batch(), database.lastPhase(), false);
        }
        query.views(Dialect.NEUTRAL).forEach(neutralBatch::run);
        return neutralBatch.rows(query.sql(Dialect.NEUTRAL));
    }

    /** What the query's changelog adds up to, when it streams over all changes up to this phase. */
    List<String> neutralStreamRows(Node query, int phase) {
        Sql session = neutral(Sql.streaming(), phase, true);
        query.views(Dialect.NEUTRAL).forEach(session::run);
        return LiveQuery.sum(session.collect(query.sql(Dialect.NEUTRAL)));
    }

    /** After an internal error DuckDB refuses all statements, so the next one gets a new database. */
    void closeDuckDb() {
        IOUtils.closeQuietly(duckDb);
        duckDb = null;
    }

    @Override
    public void close() {
        closeDuckDb();
        FileUtils.deleteDirectoryQuietly(folder.toFile());
    }

    private void loadDuckDb(Table table, int phase) {
        String stored = table.stored().stream().map(Column::declaration).collect(joining(", "));
        String columns = table.columns().stream()
                .map(column -> column.isStored()
                        ? column.name()
                        : column.expression().sql(Dialect.DUCKDB) + " AS " + column.name())
                .collect(joining(", "));
        duckDb.run("CREATE OR REPLACE TABLE loaded (%s)", stored);
        if (!table.rows(phase).isEmpty()) {
            duckDb.run("INSERT INTO loaded " + table.values(table.rows(phase)));
        }
        duckDb.run("CREATE TABLE %s AS SELECT %s FROM loaded", table.nameAt(phase), columns);
    }

    private Sql neutral(Sql session, int current, boolean asChanges) {
        session.set("parallelism.default", "1").run(Nest.IN_FLINK);
        for (Table table : database.tables()) {
            for (int phase = 0; phase <= current; phase++) {
                declare(session, table, table.nameAt(phase), "json", Json.rows(table, phase));
            }
            if (asChanges && table.kind() != Table.Kind.APPEND_ONLY) {
                String events = IntStream.rangeClosed(0, current)
                        .mapToObj(phase -> Json.events(table, phase, false))
                        .filter(lines -> !lines.isEmpty())
                        .collect(joining("\n"));
                declare(session, table, table.name(), "debezium-json", events);
            } else {
                declare(session, table, table.name(), "json", Json.rows(table, current));
            }
        }
        return session;
    }

    private void declare(Sql session, Table table, String name, String format, String lines) {
        try {
            Path file = Files.writeString(Files.createTempFile(Files.createDirectories(folder), name, ".json"), lines);
            session.run(
                    "CREATE TABLE %s (%s) WITH ('connector' = 'neutral', 'path' = '%s', 'format' = '%s')",
                    name, table.schema(), file, format);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
