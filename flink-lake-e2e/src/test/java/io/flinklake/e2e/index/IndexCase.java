package io.flinklake.e2e.index;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.QueryResults;
import io.flinklake.e2e.StreamCase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.types.Row;
import org.apache.flink.util.CollectionUtil;

/** A table whose rows are in the order of {@code id}, with values of {@code a} and {@code b} scattered over them. */
abstract class IndexCase extends StreamCase {
    static final int ROWS = 200_000;
    static final String COLUMNS = "id BIGINT, a BIGINT, b INT, s STRING";
    static final String ROW = "n, MOD(n * 7919, 50021), CAST(MOD(n * 104729, 70001) AS INT), MD5(CAST(n AS STRING))";

    void fill(String... options) {
        numbers(ROWS);
        declare("(" + COLUMNS + ")", options);
        sql.run("INSERT INTO t SELECT %s FROM numbers", ROW);
    }

    /** The answer of Flink's own filter, with no index. The query names its table as {@code FROM t}. */
    List<String> reference(String query) {
        return batch(query.replace("FROM t", "FROM t /*+ OPTIONS('scan.pruning' = 'false') */"));
    }

    void assertRight(String query) {
        assertThat(batch(query)).as(query).isNotEmpty().isEqualTo(reference(query));
    }

    long pagesRead(String statement) {
        TableResult result = sql.environment().executeSql(statement);
        QueryResults.fetch(result, Duration.ofSeconds(1));
        return LakeCluster.scanCounts(
                        result.getJobClient().orElseThrow().getJobID().toString())
                .get("pagesRead");
    }

    /** Each index as {@code name|segments|covered files|files}. */
    List<String> coverage() {
        return CollectionUtil.iteratorToList(
                        sql.environment().executeSql("SHOW INDEXES FROM t").collect())
                .stream()
                .map(row -> DuckDb.asRows(List.of(Row.project(row, new int[] {0, 3, 4, 5})))
                        .get(0))
                .toList();
    }

    List<Path> indexFiles(String suffix) throws IOException {
        if (!Files.exists(path.resolve("_lake/indexes"))) {
            return List.of();
        }
        try (Stream<Path> files = Files.walk(path.resolve("_lake/indexes"))) {
            return files.filter(
                            file -> Files.isRegularFile(file) && file.toString().endsWith(suffix))
                    .sorted()
                    .toList();
        }
    }
}
