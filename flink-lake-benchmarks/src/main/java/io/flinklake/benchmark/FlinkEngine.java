package io.flinklake.benchmark;

import io.flinklake.e2e.QueryResults;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;

/** A batch session on one connector's tables. */
public final class FlinkEngine implements Engine {
    private final TableEnvironment session = TableEnvironment.create(EnvironmentSettings.inBatchMode());
    private final Contender contender;

    /** Declares the tables in the folder, whether or not they have been written. */
    public FlinkEngine(Contender contender, Path folder, List<Dataset> datasets, Options options) {
        this.contender = contender;
        Tables.declare(session, contender, folder, datasets, options);
    }

    /**
     * Fills a table from a folder of Parquet files. Every contender reads them with our reader, which adds the least to
     * the time of the write.
     */
    public void load(Dataset dataset, Path source) {
        session.executeSql("CREATE TEMPORARY TABLE origin (%s) %s"
                .formatted(dataset.columns(), Tables.with(Tables.tableOptions(Contender.LAKE, source))));
        execute("INSERT INTO %s SELECT * FROM origin".formatted(dataset.name()));
        if (contender.isPaimon() && contender.isKeyed() && !dataset.key().isEmpty()) {
            // One sorted run is the state that Paimon reads fastest, and leaves no compaction for a timed statement.
            execute("CALL sys.compact(`table` => 'bench.%s', compact_strategy => 'full')".formatted(dataset.name()));
        }
        session.executeSql("DROP TEMPORARY TABLE origin");
    }

    /** The answer must be small: it is fetched after the job has ended. */
    @Override
    public Answer query(String sql) {
        return new Answer(QueryResults.fetch(session.executeSql(sql), Duration.ofHours(1)));
    }

    /** Runs a query. If it exceeds the limit, this cancels the job and returns an empty result. */
    public Optional<Answer> query(String sql, Duration limit) throws InterruptedException, ExecutionException {
        return Jobs.query(session, sql, limit);
    }

    /** With table.dml-sync, statements and Paimon's procedures alike wait for their job. */
    @Override
    public void execute(String sql) {
        session.executeSql(sql);
    }
}
