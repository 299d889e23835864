package io.flinklake.benchmark;

import io.flinklake.benchmark.batch.BatchSuite;
import io.flinklake.benchmark.index.IndexTables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.util.FileUtils;

/** A suite's tables on disk, in one folder for each writer, and the engines that are open on them. */
public final class Workspace implements AutoCloseable {
    private static final String COMPLETE = "_complete";

    private final BatchSuite suite;
    private final Path root;
    private final List<Dataset> datasets;
    private final Options options;
    private final boolean changesTables;
    private final DuckDbEngine duckDb;
    private final Map<Contender, Engine> engines = new EnumMap<>(Contender.class);
    private final Map<Contender, Layout> layouts = new EnumMap<>(Contender.class);

    private Workspace(BatchSuite suite, Options options) throws SQLException {
        // The folder's name holds every setting that affects the data, so --reuse finds only matching tables.
        this.root = options.work()
                .resolve("%s-rows-%d-page-%d-parallelism-%d"
                        .formatted(suite.name(), options.rows(), options.pageRows(), options.parallelism()));
        this.suite = suite;
        this.datasets = suite.datasets(options.rows());
        this.options = options;
        this.changesTables = suite.changesTables();
        this.duckDb = new DuckDbEngine(options.parallelism());
    }

    public static Workspace open(BatchSuite suite, Options options) throws Exception {
        Workspace workspace = new Workspace(suite, options);
        workspace.provide(Contender.DUCKDB);
        for (Dataset dataset : workspace.datasets) {
            if (suite.changesTables()) {
                workspace.duckDb.load(dataset, workspace.origin(dataset));
            } else {
                workspace.duckDb.declare(dataset, workspace.origin(dataset));
            }
        }
        for (Contender contender : options.contendersOf(suite)) {
            workspace.provide(contender.writer());
            workspace.engines.put(contender, workspace.engine(contender));
        }
        return workspace;
    }

    public Map<Contender, Engine> engines() {
        return engines;
    }

    public Engine reference() {
        return duckDb;
    }

    public Map<Contender, Layout> layouts() {
        return layouts;
    }

    @Override
    public void close() throws SQLException {
        duckDb.close();
    }

    private void provide(Contender writer) throws Exception {
        if (layouts.containsKey(writer)) {
            return;
        }
        Path folder = folder(writer);
        SavedFolder saved = new SavedFolder(folder);
        if (options.reuse() && saved.holds(COMPLETE) && Files.exists(folder)) {
            saved.restore();
        } else if (!options.reuse() || changesTables || !Files.exists(folder.resolve(COMPLETE))) {
            System.err.println("Writing " + folder);
            FileUtils.deleteDirectory(folder.toFile());
            Files.createDirectories(folder);
            if (writer == Contender.DUCKDB) {
                suite.stage(duckDb, root, options);
            }
            for (Dataset dataset : datasets) {
                if (writer == Contender.DUCKDB) {
                    duckDb.generate(dataset, origin(dataset));
                } else {
                    session(writer).load(dataset, origin(dataset));
                }
            }
            String createIndex = IndexTables.CREATE_INDEX.get(writer);
            if (createIndex != null) {
                session(writer).execute(createIndex);
            }
            dropHadoopChecksums(folder);
            Files.createFile(folder.resolve(COMPLETE));
            if (changesTables) {
                saved.save();
            }
        }
        layouts.put(writer, Layout.of(folder, duckDb));
    }

    private Engine engine(Contender contender) {
        if (contender == Contender.DUCKDB) {
            return duckDb;
        }
        return changesTables
                ? new RestorableEngine(new SavedFolder(folder(contender.writer())), datasets, () -> session(contender))
                : session(contender);
    }

    private FlinkEngine session(Contender contender) {
        return new FlinkEngine(contender, folder(contender.writer()), datasets, options);
    }

    private Path folder(Contender writer) {
        return root.resolve(writer.id());
    }

    /** The folder of DuckDB's table, which the other writers copy. */
    private Path origin(Dataset dataset) {
        return folder(Contender.DUCKDB).resolve(dataset.name());
    }

    /** Deletes Hadoop's checksum files. Verifying them is a cost that Iceberg does not pay on an object store. */
    public static void dropHadoopChecksums(Path folder) throws IOException {
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path checksum :
                    files.filter(file -> file.toString().endsWith(".crc")).toList()) {
                Files.delete(checksum);
            }
        }
    }
}
