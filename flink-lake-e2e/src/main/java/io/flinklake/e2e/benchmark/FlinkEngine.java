package io.flinklake.e2e.benchmark;

import static java.util.stream.Collectors.joining;

import io.flinklake.e2e.QueryResults;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;

/** A batch session on one connector's tables, which have its default settings but for the rows in a page. */
final class FlinkEngine implements Engine {
    private final TableEnvironment session = TableEnvironment.create(EnvironmentSettings.inBatchMode());

    /** Declares the tables in the folder, whether or not they have been written. */
    FlinkEngine(Contender contender, Path folder, List<Dataset> datasets, Options options) {
        String parallelism = String.valueOf(options.parallelism());
        session.getConfig()
                .set("parallelism.default", parallelism)
                .set("table.exec.resource.default-parallelism", parallelism)
                .set("table.exec.iceberg.infer-source-parallelism", "false")
                .set("restart-strategy.type", "none");
        String warehouse = "file:" + folder;
        if (contender == Contender.ICEBERG) {
            useCatalog(Map.of("type", "iceberg", "catalog-type", "hadoop", "warehouse", warehouse));
        } else if (contender == Contender.PAIMON) {
            useCatalog(Map.of("type", "paimon", "warehouse", warehouse));
        }
        for (Dataset dataset : datasets) {
            Map<String, String> table = new HashMap<>(tableOptions(contender, folder.resolve(dataset.name())));
            if (options.pageRows() > 0) {
                table.putAll(pageOptions(contender, options.pageRows()));
            }
            session.executeSql(
                    "CREATE TABLE IF NOT EXISTS %s (%s) %s".formatted(dataset.name(), dataset.columns(), with(table)));
        }
    }

    /** Fills a table from a folder of Parquet files. */
    void load(Dataset dataset, Path source) throws ExecutionException, InterruptedException {
        session.executeSql("CREATE TEMPORARY TABLE origin (%s) %s"
                .formatted(dataset.columns(), with(tableOptions(Contender.FILESYSTEM, source))));
        session.executeSql("INSERT INTO %s SELECT * FROM origin".formatted(dataset.name()))
                .await();
        session.executeSql("DROP TEMPORARY TABLE origin");
    }

    /** The answer must be small: it is fetched after the job has ended. */
    @Override
    public Answer query(String sql) {
        return new Answer(QueryResults.fetch(session.executeSql(sql), Duration.ofHours(1)));
    }

    private void useCatalog(Map<String, String> catalog) {
        session.executeSql("CREATE CATALOG peer " + with(catalog));
        session.useCatalog("peer");
        session.executeSql("CREATE DATABASE IF NOT EXISTS bench");
        session.useDatabase("bench");
    }

    private static Map<String, String> tableOptions(Contender contender, Path path) {
        return switch (contender) {
            case LAKE, LAKE_FILES -> Map.of("connector", "lake", "path", path.toString());
            case FILESYSTEM -> Map.of("connector", "filesystem", "format", "parquet", "path", path.toString());
            case ICEBERG -> Map.of("write.format.default", "parquet");
            case PAIMON -> Map.of("file.format", "parquet", "scan.infer-parallelism", "false");
            case DUCKDB -> throw new IllegalArgumentException("DuckDB is not a Flink connector");
        };
    }

    private static Map<String, String> pageOptions(Contender contender, int rows) {
        return switch (contender) {
            case LAKE, ICEBERG -> Map.of("write.parquet.page-row-limit", String.valueOf(rows));
            case PAIMON -> Map.of("parquet.page.row.count.limit", String.valueOf(rows));
            // The filesystem connector passes no such limit on to its writer.
            case FILESYSTEM, LAKE_FILES, DUCKDB -> Map.of();
        };
    }

    private static String with(Map<String, String> options) {
        return options.entrySet().stream()
                .map(option -> "'%s' = '%s'"
                        .formatted(option.getKey(), option.getValue().replace("'", "''")))
                .collect(joining(", ", "WITH (", ")"));
    }
}
