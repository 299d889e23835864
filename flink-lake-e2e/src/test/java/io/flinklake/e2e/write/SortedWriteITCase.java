package io.flinklake.e2e.write;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.flink.table.api.ExplainDetail;
import org.apache.iceberg.DataFile;
import org.junit.jupiter.api.Test;

class SortedWriteITCase extends WriteCase {
    @Test
    void sortsMoreThanFitsInMemory() throws Exception {
        // 400 MB of rows, where a slot of the cluster has 256 MB. The keys differ only beyond the sorter's prefix.
        numbers(20_000);
        declare("(k STRING, id BIGINT, filler STRING)", "sort-by=k DESC NULLS FIRST, id", "sink.parallelism=1");

        sql.run("""
                INSERT INTO t SELECT CASE WHEN n % 100 > 0 THEN REPEAT('k', 30) || CAST(n * 7919 % 1000 AS STRING) END,
                  n, REPEAT('x', 20000) FROM numbers""");

        assertThat(duckDb("""
                SELECT count(DISTINCT id), min(length(filler)), count(*) FILTER (file_row_number <> place) FROM
                (SELECT id, filler, file_row_number FROM t) JOIN
                (SELECT id, row_number() OVER (ORDER BY k DESC NULLS FIRST, id) - 1 AS place FROM t) USING (id)""")).isEqualTo("20000|20000|0");
        assertThat(files()).extracting(DataFile::sortOrderId).containsExactly(1);
    }

    @Test
    void manyInterleavedPartitionsGetOneFileEach() throws Exception {
        numbers(30_000);
        declare("(id BIGINT, p BIGINT) PARTITIONED BY (p)", "sink.parallelism=3");

        sql.run("INSERT INTO t SELECT n, MOD(n, 300) FROM numbers");

        assertThat(files()).hasSize(300).extracting(DataFile::recordCount).containsOnly(100L);
        assertThat(duckDb("SELECT count(DISTINCT id), count(DISTINCT (filename, p)) FROM t"))
                .isEqualTo("30000|300");
    }

    @Test
    void rowsKeepTheirOrderWithinAPartition() throws Exception {
        sql.set("parallelism.default", "1");
        numbers(10_000);
        declare("(id BIGINT, p BIGINT) PARTITIONED BY (p)");

        sql.run("INSERT INTO t SELECT n, MOD(n, 4) FROM numbers");

        assertThat(duckDb("SELECT count(*) FROM t WHERE id = 4 * file_row_number + p"))
                .isEqualTo("10000");
    }

    @Test
    void sortsAndShufflesOnlyWhereTheTableNeedsIt() {
        declare("(id INT, p INT)");
        assertThat(jobPlan("INSERT INTO t VALUES (1, 2)")).doesNotContain("Sort", "CUSTOM");

        declare("(id INT, p INT) PARTITIONED BY (p)");
        assertThat(jobPlan("INSERT INTO t VALUES (1, 2)")).contains("Sort", "CUSTOM");
        assertThat(jobPlan("INSERT INTO t PARTITION (p = 2) VALUES (1)")).doesNotContain("Sort", "CUSTOM");

        declare("(id INT, p INT) PARTITIONED BY (p)", "write.distribution-mode=none");
        assertThat(jobPlan("INSERT INTO t VALUES (1, 2)")).contains("Sort").doesNotContain("CUSTOM");
    }

    private String jobPlan(String insert) {
        return sql.environment().explainSql(insert, ExplainDetail.JSON_EXECUTION_PLAN);
    }
}
