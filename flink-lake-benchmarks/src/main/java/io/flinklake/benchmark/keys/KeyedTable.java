package io.flinklake.benchmark.keys;

import io.flinklake.benchmark.Answer;
import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Jobs;
import io.flinklake.benchmark.Tables;
import io.flinklake.benchmark.Workspace;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.util.FileUtils;

/**
 * One contender's table {@code t} in a folder of its own. Our primary key is {@code id} alone. The peers' keys also have
 * the partition column, which Iceberg requires, and which spares Paimon an index across partitions.
 */
record KeyedTable(Contender contender, Path folder, KeyedRows data, int parallelism) {
    /** A session in which the table is declared. */
    StreamTableEnvironment session(StreamExecutionEnvironment environment) {
        StreamTableEnvironment session = StreamTableEnvironment.create(environment);
        session.getConfig()
                .set("table.exec.resource.default-parallelism", String.valueOf(parallelism))
                .set("table.exec.iceberg.infer-source-parallelism", "false")
                .set("table.exec.sink.upsert-materialize", "none");
        Tables.useCatalogOf(session, contender, folder);
        Map<String, String> options = new HashMap<>(Tables.tableOptions(contender, folder.resolve("t")));
        options.putAll(Tables.changeOptions(contender, String.valueOf(parallelism)));
        session.executeSql("CREATE TABLE IF NOT EXISTS t (%s, PRIMARY KEY (%s) NOT ENFORCED) %s %s"
                .formatted(
                        data.columns(),
                        String.join(", ", key()),
                        data.partitions() > 1 ? "PARTITIONED BY (part)" : "",
                        Tables.with(options)));
        return session;
    }

    StreamExecutionEnvironment environment(Map<String, String> settings) {
        Configuration all = Configuration.fromMap(Map.of(
                "parallelism.default", String.valueOf(parallelism),
                "pipeline.object-reuse", "true",
                "restart-strategy.type", "none"));
        settings.forEach(all::setString);
        return StreamExecutionEnvironment.getExecutionEnvironment(all);
    }

    List<String> key() {
        return data.partitions() > 1 && !contender.isOurs() ? List.of("part", "id") : List.of("id");
    }

    /** The folder of the table itself. */
    Path location() {
        return folder.resolve(contender.isOurs() ? "t" : contender.isIceberg() ? "bench/t" : "bench.db/t");
    }

    /** Writes the table anew, in the state that its engine reads fastest. */
    void load() throws Exception {
        FileUtils.deleteDirectory(folder.toFile());
        Files.createDirectories(folder);
        StreamExecutionEnvironment environment = batch();
        StreamTableEnvironment session = session(environment);
        session.getConfig().set("table.dml-sync", "true");
        session.createTemporaryView(
                "loaded", environment.fromSequence(0, data.rows() - 1).map(data::loaded, data.type()));
        String hint = contender.isIceberg() ? Tables.hint(Map.of("upsert-enabled", "false")) : "";
        // Sorted input spares Iceberg a thousand open writers.
        String order = data.partitions() > 1 && contender.isIceberg() ? "ORDER BY part" : "";
        session.executeSql("INSERT INTO t %s SELECT * FROM loaded %s".formatted(hint, order));
        if (contender.isPaimon()) {
            session.executeSql("CALL sys.compact(`table` => 'bench.t', compact_strategy => 'full')");
        }
        Workspace.dropHadoopChecksums(folder);
    }

    /** Aggregates the table and checks the answer. Returns the seconds that it took, or NaN if it took too long. */
    double scan(long upserts, Duration limit) throws Exception {
        Workspace.dropHadoopChecksums(location());
        StreamTableEnvironment session = session(batch());
        Jobs.settle();
        long start = System.nanoTime();
        Optional<Answer> answer = Jobs.query(session, KeyedRows.TOTALS, limit);
        double seconds = (System.nanoTime() - start) / 1e9;
        if (answer.isPresent() && !answer.get().agreesWith(data.totals(upserts))) {
            throw new WrongAnswerException(contender, answer.get(), data.totals(upserts));
        }
        return answer.isPresent() ? seconds : Double.NaN;
    }

    private StreamExecutionEnvironment batch() {
        return environment(Map.of("execution.runtime-mode", "batch"));
    }
}
