package io.flinklake.benchmark.batch;

import io.flinklake.benchmark.Answer;
import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Dataset;
import io.flinklake.benchmark.Engine;
import io.flinklake.benchmark.Options;
import io.flinklake.benchmark.Tables;
import io.flinklake.benchmark.index.IndexTables;
import io.flinklake.e2e.QueryResults;
import io.flinklake.e2e.storage.S3Server;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;

/** Each contender's table, in its own JDBC catalog and with its files on S3. Iceberg creates them all the same way. */
final class S3Tables {
    /** The rows of the second table, {@code parts}, which has 100 small files. */
    static final String PARTS = "SELECT id, v, MOD(k, 100) AS part FROM %s";

    private static final String PARTS_DDL =
            "CREATE TABLE parts (id BIGINT, v DOUBLE, part BIGINT) PARTITIONED BY (part) ";

    private S3Tables() {}

    /** Loads the contender's table from the folder's {@code origin}, and returns a session on that table. */
    static Engine write(Contender contender, Dataset dataset, Path folder, int port, Options options) {
        TableEnvironment session = TableEnvironment.create(EnvironmentSettings.inBatchMode());
        Tables.configure(session, options);
        Map<String, String> place = Map.of(
                "uri", "jdbc:sqlite:" + folder.resolve(contender.id() + ".db"),
                "warehouse", "s3://" + S3Server.BUCKET + "/" + contender.id());
        Map<String, String> catalog = new HashMap<>(S3Server.options(port));
        catalog.putAll(place);
        catalog.putAll(Map.of(
                "type", "iceberg",
                "catalog-impl", "org.apache.iceberg.jdbc.JdbcCatalog",
                "io-impl", "org.apache.iceberg.aws.s3.S3FileIO"));
        Tables.useCatalog(session, catalog);
        Map<String, String> table = new HashMap<>(Map.of("format-version", "3"));
        if (options.pageRows() > 0) {
            table.putAll(Tables.pageOptions(contender, options.pageRows()));
        }
        create(session, "TABLE " + dataset.name(), dataset, table);
        session.executeSql(PARTS_DDL + Tables.with(table));
        if (contender.isOurs()) {
            Map<String, String> ours = new HashMap<>(place);
            S3Server.options(port).forEach((name, value) -> ours.put("catalog." + name, value));
            ours.putAll(Map.of(
                    "connector", "lake",
                    "catalog-type", "jdbc",
                    "catalog-name", session.getCurrentCatalog(),
                    "catalog-database", session.getCurrentDatabase(),
                    "catalog-table", dataset.name()));
            session.useCatalog("default_catalog");
            create(session, "TABLE " + dataset.name(), dataset, ours);
            ours.put("catalog-table", "parts");
            session.executeSql(PARTS_DDL + Tables.with(ours));
        }
        create(
                session,
                "TEMPORARY TABLE origin",
                dataset,
                Tables.tableOptions(Contender.LAKE, folder.resolve("origin")));
        session.executeSql("INSERT INTO %s SELECT * FROM origin".formatted(dataset.name()));
        session.executeSql("INSERT INTO parts " + PARTS.formatted("origin"));
        if (IndexTables.CREATE_INDEX.containsKey(contender)) {
            session.executeSql(IndexTables.CREATE_INDEX.get(contender));
        }
        return sql -> new Answer(QueryResults.fetch(session.executeSql(sql), Duration.ofHours(1)));
    }

    private static void create(TableEnvironment session, String what, Dataset dataset, Map<String, String> options) {
        session.executeSql("CREATE %s (%s) %s".formatted(what, dataset.columns(), Tables.with(options)));
    }
}
