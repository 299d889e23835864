package io.flinklake.benchmark.batch;

import io.flinklake.benchmark.Answer;
import io.flinklake.benchmark.Case;
import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Dataset;
import io.flinklake.benchmark.DuckDbEngine;
import io.flinklake.benchmark.Engine;
import io.flinklake.benchmark.FlinkEngine;
import io.flinklake.benchmark.Layout;
import io.flinklake.benchmark.Options;
import io.flinklake.benchmark.Report;
import io.flinklake.benchmark.Suite;
import io.flinklake.e2e.DirectSubmission;
import io.flinklake.e2e.EmbeddedCluster;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.util.FileUtils;

/** One batch INSERT of the scan suite's rows into an empty table. */
public final class InsertSuite implements Suite {
    private static final String CASE = "bulk-insert";
    private static final String CHECKSUM =
            "SELECT COUNT(*), SUM(id), SUM(k), SUM(CAST(FLOOR(v) AS BIGINT)), SUM(ASCII(s) * id) FROM events";

    @Override
    public String name() {
        return "insert";
    }

    @Override
    public List<Contender> contenders() {
        return List.of(Contender.LAKE, Contender.FILESYSTEM, Contender.ICEBERG, Contender.PAIMON);
    }

    @Override
    public List<String> caseNames() {
        return List.of(CASE);
    }

    @Override
    public List<String> defaultFlags() {
        return List.of("--warm-ups", "1", "--runs", "3");
    }

    @Override
    public String run(Options options) throws Exception {
        Path root = options.work().resolve(name());
        Dataset events = ScanSuite.events(options.rows());
        FileUtils.deleteDirectory(root.toFile());
        try (MiniCluster cluster = EmbeddedCluster.start(options.parallelism(), "1g");
                DuckDbEngine duckDb = new DuckDbEngine(options.parallelism())) {
            DirectSubmission.to(cluster);
            duckDb.generate(events, root.resolve("origin"));
            duckDb.declare(events, root.resolve("origin"));
            Map<Contender, Engine> engines = new EnumMap<>(Contender.class);
            contenders().stream()
                    .filter(options.contenders()::contains)
                    .forEach(contender -> engines.put(contender, new Writer(contender, root, events, options)));
            String times = Report.measure(this, List.of(new Insert()), engines, duckDb, options);
            Map<Contender, Layout> layouts = new EnumMap<>(Contender.class);
            for (Contender contender : engines.keySet()) {
                layouts.put(contender, Layout.of(root.resolve(contender.id()), duckDb));
            }
            return times + Report.layouts(layouts);
        }
    }

    private record Insert() implements Case {
        @Override
        public String name() {
            return CASE;
        }

        @Override
        public void prepare(Contender contender, Engine engine) {
            if (engine instanceof Writer) {
                engine.restore();
            }
        }

        @Override
        public Answer run(Contender contender, Engine engine) {
            if (engine instanceof Writer writer) {
                writer.load();
            }
            return new Answer(List.of());
        }

        @Override
        public Answer outcome(Engine engine, Answer answer) {
            return engine.query(CHECKSUM);
        }
    }

    private static final class Writer implements Engine {
        private final Contender contender;
        private final Path root;
        private final Dataset events;
        private final Options options;
        private FlinkEngine session;

        Writer(Contender contender, Path root, Dataset events, Options options) {
            this.contender = contender;
            this.root = root;
            this.events = events;
            this.options = options;
            this.session = onEmptyTable();
        }

        void load() {
            session.load(events, root.resolve("origin"));
        }

        @Override
        public Answer query(String sql) {
            return session.query(sql);
        }

        @Override
        public void restore() {
            session = onEmptyTable();
        }

        private FlinkEngine onEmptyTable() {
            Path folder = root.resolve(contender.id());
            try {
                FileUtils.deleteDirectory(folder.toFile());
                Files.createDirectories(folder);
            } catch (IOException e) {
                throw new UncheckedIOException("Cannot empty " + folder, e);
            }
            return new FlinkEngine(contender, folder, List.of(events), options);
        }
    }
}
