package io.flinklake.benchmark;

import static java.util.stream.Collectors.joining;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.api.TableEnvironment;

/** Declares each connector's tables. They have default settings, except for their kind and page size. */
public final class Tables {
    private Tables() {}

    /** Sets a session up for the tables in the folder, whether or not they have been written. */
    public static void declare(
            TableEnvironment session, Contender contender, Path folder, List<Dataset> datasets, Options options) {
        String parallelism = String.valueOf(options.parallelism());
        configure(session, options);
        useCatalogOf(session, contender, folder);
        for (Dataset dataset : datasets) {
            Map<String, String> table = new HashMap<>(tableOptions(contender, folder.resolve(dataset.name())));
            if (options.pageRows() > 0) {
                table.putAll(pageOptions(contender, options.pageRows()));
            }
            String columns = dataset.columns();
            if (!dataset.key().isEmpty()) {
                table.putAll(changeOptions(contender, parallelism));
                if (contender.isKeyed()) {
                    columns += ", PRIMARY KEY (%s) NOT ENFORCED".formatted(String.join(", ", dataset.key()));
                }
            }
            session.executeSql("CREATE TABLE IF NOT EXISTS %s (%s) %s".formatted(dataset.name(), columns, with(table)));
        }
    }

    /** Makes a peer's catalog the current one, with the folder as its warehouse. */
    public static void useCatalogOf(TableEnvironment session, Contender contender, Path folder) {
        String warehouse = "file:" + folder;
        if (contender.isIceberg()) {
            useCatalog(session, Map.of("type", "iceberg", "catalog-type", "hadoop", "warehouse", warehouse));
        } else if (contender.isPaimon()) {
            useCatalog(session, Map.of("type", "paimon", "warehouse", warehouse));
        }
    }

    public static void configure(TableEnvironment session, Options options) {
        String parallelism = String.valueOf(options.parallelism());
        session.getConfig()
                .set("parallelism.default", parallelism)
                .set("table.exec.resource.default-parallelism", parallelism)
                .set("table.exec.iceberg.infer-source-parallelism", "false")
                .set("table.dml-sync", "true")
                .set("restart-strategy.type", "none");
    }

    public static void useCatalog(TableEnvironment session, Map<String, String> catalog) {
        session.executeSql("CREATE CATALOG peer " + with(catalog));
        session.useCatalog("peer");
        session.executeSql("CREATE DATABASE IF NOT EXISTS bench");
        session.useDatabase("bench");
    }

    public static Map<String, String> tableOptions(Contender contender, Path path) {
        return switch (contender) {
            case LAKE, LAKE_FILES, LAKE_AFTER_DELETE, LAKE_KEYED, LAKE_COVERING, LAKE_INDEXED ->
                Map.of("connector", "lake", "path", path.toString());
            case FILESYSTEM -> Map.of("connector", "filesystem", "format", "parquet", "path", path.toString());
            case ICEBERG, ICEBERG_UPSERT, ICEBERG_CONVERTING -> Map.of("write.format.default", "parquet");
            case PAIMON,
                    PAIMON_KEYED,
                    PAIMON_KEYED_UPSERT,
                    PAIMON_KEYED_VECTORS,
                    PAIMON_DYNAMIC,
                    PAIMON_DYNAMIC_VECTORS,
                    PAIMON_EVOLVING -> Map.of("file.format", "parquet", "scan.infer-parallelism", "false");
            // The index returns row positions. They save reads only if Paimon's pages are as small as ours.
            case PAIMON_INDEXED ->
                Map.of(
                        "file.format",
                        "parquet",
                        "scan.infer-parallelism",
                        "false",
                        "file-index.bsi.columns",
                        "k",
                        "parquet.page.row.count.limit",
                        "1024");
            case FLINK, DUCKDB -> throw new IllegalArgumentException(contender.title() + " is not a Flink connector");
        };
    }

    /** The options of a table whose rows change. Dynamic buckets are Paimon's default. */
    public static Map<String, String> changeOptions(Contender contender, String buckets) {
        return switch (contender) {
            case ICEBERG_UPSERT -> Map.of("format-version", "2", "write.upsert.enabled", "true");
            case PAIMON_KEYED, PAIMON_KEYED_UPSERT -> Map.of("bucket", buckets);
            case PAIMON_KEYED_VECTORS -> Map.of("bucket", buckets, "deletion-vectors.enabled", "true");
            case PAIMON_DYNAMIC_VECTORS -> Map.of("deletion-vectors.enabled", "true");
            case ICEBERG_CONVERTING -> Map.of("format-version", "3", "write.upsert.enabled", "true");
            case PAIMON_EVOLVING ->
                Map.of(
                        "row-tracking.enabled",
                        "true",
                        "data-evolution.enabled",
                        "true",
                        "deletion-vectors.enabled",
                        "true");
            default -> Map.of();
        };
    }

    public static Map<String, String> pageOptions(Contender contender, int rows) {
        return switch (contender) {
            case LAKE,
                    LAKE_AFTER_DELETE,
                    LAKE_KEYED,
                    LAKE_COVERING,
                    LAKE_INDEXED,
                    ICEBERG,
                    ICEBERG_UPSERT,
                    ICEBERG_CONVERTING -> Map.of("write.parquet.page-row-limit", String.valueOf(rows));
            case PAIMON,
                    PAIMON_INDEXED,
                    PAIMON_KEYED,
                    PAIMON_KEYED_UPSERT,
                    PAIMON_KEYED_VECTORS,
                    PAIMON_DYNAMIC,
                    PAIMON_DYNAMIC_VECTORS,
                    PAIMON_EVOLVING -> Map.of("parquet.page.row.count.limit", String.valueOf(rows));
            // The filesystem connector passes no such limit on to its writer.
            case FILESYSTEM, LAKE_FILES, FLINK, DUCKDB -> Map.of();
        };
    }

    public static String with(Map<String, String> options) {
        return "WITH " + list(options);
    }

    /** Options for one statement, to follow a table's name. */
    public static String hint(Map<String, String> options) {
        return "/*+ OPTIONS" + list(options) + " */";
    }

    private static String list(Map<String, String> options) {
        return options.entrySet().stream()
                .map(option -> "'%s' = '%s'"
                        .formatted(option.getKey(), option.getValue().replace("'", "''")))
                .collect(joining(", ", "(", ")"));
    }
}
