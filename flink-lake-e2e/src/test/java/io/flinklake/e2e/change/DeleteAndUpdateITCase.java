package io.flinklake.e2e.change;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.Sql;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DeleteAndUpdateITCase extends ChangeCase {
    private void fill(String... options) {
        declare("(id INT, a INT, b INT)", options);
        sql.run(
                "INSERT INTO t SELECT * FROM (VALUES (1, 5, 10), (2, 6, 20), (3, CAST(NULL AS INT), 30), (4, 7, 40)) ORDER BY 1");
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void aSecondDeleteKeepsTheFirstAndNoDataFileIsRewritten(int version) {
        fill("format-version=" + version);
        String file = iceberg().files().get(0).file().location();
        sql.run("DELETE FROM t WHERE id = 1");
        sql.run("DELETE FROM t WHERE id = 4");

        assertThat(rows()).containsExactly("2|6|20", "3|NULL|30");
        assertThat(summary()).containsExactly(0, 0, 1);
        assertThat(iceberg().files()).singleElement().satisfies(task -> {
            assertThat(task.file().location()).isEqualTo(file);
            assertThat(task.deletes())
                    .singleElement()
                    .extracting(DeleteFile::format)
                    .isEqualTo(version == 3 ? FileFormat.PUFFIN : FileFormat.PARQUET);
        });

        sql.run("DELETE FROM t WHERE MOD(id, 4) > 1");
        assertThat(iceberg().table().currentSnapshot().summary())
                .containsEntry("total-data-files", "0")
                .containsEntry("total-delete-files", "0");
    }

    @Test
    void rowsForWhichTheConditionIsNullStay() {
        fill();
        sql.run("INSERT INTO t VALUES (5, CAST(NULL AS INT), 50)");
        sql.run("DELETE FROM t WHERE a <> 5");
        assertThat(rows()).containsExactly("1|5|10", "3|NULL|30", "5|NULL|50");
    }

    @Test
    void noPartOfAConditionRunsAlone() {
        fill();
        long snapshot = iceberg().table().currentSnapshot().snapshotId();
        for (String never :
                List.of("id > 0 AND MOD(b, 10) = 1", "FALSE", "id < 0 AND id > 9", "a = NULL", "id IN (SELECT 0)")) {
            sql.run("DELETE FROM t WHERE %s", never.replace("NULL", "CAST(NULL AS INT)"));
        }
        assertThat(iceberg().table().currentSnapshot().snapshotId())
                .as("nothing to commit")
                .isEqualTo(snapshot);
        sql.run("DELETE FROM t WHERE id > 0 AND MOD(b, 20) = 0");
        assertThat(rows()).containsExactly("1|5|10", "3|NULL|30");
    }

    @Test
    void aFileWhoseRowsAllGoIsDroppedUnread() throws IOException {
        declare("(id INT, region STRING) PARTITIONED BY (region)");
        String region = "a region with a name too long for its bounds";
        sql.run(
                "INSERT INTO t VALUES (1, '%1$s'), (2, '%1$s'), (3, '%1$s!'), (4, 'b'), (5, CAST(NULL AS STRING))",
                region);
        sql.run("DELETE FROM t WHERE id = 1");
        for (FileScanTask task : iceberg().files()) {
            if (region.equals(task.file().partition().get(0, String.class))) {
                Files.writeString(Path.of(task.file().location().replace("file:", "")), "not to be read");
            }
        }
        sql.run("DELETE FROM t WHERE region = '%s'", region);
        assertThat(summary()).containsExactly(0, 0, 1);
        sql.run("DELETE FROM t WHERE region <> 'b'");
        assertThat(iceberg().table().currentSnapshot().operation()).isEqualTo("delete");
        assertThat(rows()).containsExactly("4|b", "5|NULL");
    }

    @Test
    void positionsHoldAcrossSkippedPagesAndRowGroupsAndOnlyTheConditionsColumnIsRead() {
        numbers(20_000);
        declare(
                "(id INT, v STRING)",
                "write.parquet.row-group-row-limit=5000",
                "write.parquet.page-row-limit=100",
                "sink.parallelism=1",
                "sort-by=id");
        sql.run("INSERT INTO t SELECT n, MD5(CAST(n AS STRING)) FROM numbers");
        assertThat(counted("pagesRead", "DELETE FROM t WHERE id IN (7777, 16001)"))
                .isEqualTo(2);
        sql.run("DELETE FROM t WHERE id BETWEEN 4000 AND 11999 AND id <> 9000");
        sql.run("UPDATE t SET id = -id WHERE id IN (9000, 12000, 19999)");

        assertThat(sql.rows("SELECT COUNT(*) FROM t WHERE v = MD5(CAST(ABS(id) AS STRING))"))
                .containsExactly("12000");
        assertThat(sql.rows("SELECT id FROM t WHERE id < 0 OR id BETWEEN 3999 AND 12001 OR id BETWEEN 16000 AND 16002"))
                .containsExactly("-12000", "-19999", "-9000", "12001", "16000", "16002", "3999");
        assertThat(rows()).hasSize(12_000);
    }

    @Test
    void setValuesLandInTheirColumnsInAnyOrder() {
        fill();
        sql.run("UPDATE t SET b = a, a = b WHERE id = 1");
        sql.run("UPDATE t AS x SET b = CAST(NULL AS INT), id = CAST(x.id * 100 AS SMALLINT) WHERE x.id = 2");
        assertThat(rows()).containsExactly("1|10|5", "200|6|NULL", "3|NULL|30", "4|7|40");
        assertThat(summary()).containsExactly(0, 1, 0);
    }

    @Test
    void subqueriesMayReadTheTableItself() {
        fill();
        sql.run("UPDATE t SET b = (SELECT MAX(b) FROM t) + 1 WHERE a < (SELECT MAX(a) FROM t)");
        sql.run("DELETE FROM t WHERE id IN (SELECT MIN(id) FROM t GROUP BY b HAVING COUNT(*) > 1)");
        sql.run("UPDATE t SET a = 0 WHERE NOT EXISTS (SELECT 1 FROM t AS other WHERE other.id = t.id + 1)");
        assertThat(rows()).containsExactly("2|6|41", "3|NULL|30", "4|0|40");
        sql.run("DELETE FROM t WHERE id NOT IN (SELECT a FROM t)");
        assertThat(rows()).as("NOT IN over a NULL is never true").hasSize(3);
    }

    @Test
    void computedAndMetadataColumnsMayBeUsed() {
        fill();
        declareAs(
                "x", "(twice AS b / 5, id INT, pos INT METADATA FROM '_pos' VIRTUAL, a INT, b INT, now AS PROCTIME())");
        sql.run("DELETE FROM x WHERE twice = 4");
        sql.run("UPDATE x SET b = twice WHERE pos = 3 -- the last");
        assertThat(rows()).containsExactly("1|5|10", "3|NULL|30", "4|7|8");
        assertRefused("UPDATE x SET twice = 1", "no column 'twice' to set");
    }

    @Test
    void aTableWithAWatermarkIsChangedLikeAnyOther() {
        declare("(id INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)");
        sql.run("INSERT INTO t VALUES (1, TIMESTAMP '2020-01-01 00:00:00'), (2, TIMESTAMP '2020-01-02 00:00:00')");
        sql.run("DELETE FROM t WHERE ts < TIMESTAMP '2020-01-02 00:00:00'");
        sql.run("UPDATE t SET ts = ts + INTERVAL '1' DAY");
        sql.run("MERGE INTO t USING t AS s ON t.ts = s.ts WHEN MATCHED THEN UPDATE SET ts = s.ts + INTERVAL '1' HOUR");
        assertThat(rows()).containsExactly("2|2020-01-03T01:00");
    }

    @Test
    void aRowOrANullIsAssignedWithoutACast() {
        declare("(id INT, who ROW<name STRING, age BIGINT>)");
        sql.run("INSERT INTO t VALUES (1, ROW('a', 1)), (2, ROW('b', 2))");
        sql.run("UPDATE t SET who = ROW('c', who.age + 1) WHERE id = 1");
        sql.run("UPDATE t SET who = NULL WHERE id = 2");
        assertThat(rows()).containsExactly("1|[c, 2]", "2|NULL");
    }

    @Test
    void explainShowsThePushedFilterAndChangesNothing() {
        fill();
        assertThat(sql.rows("EXPLAIN DELETE FROM t WHERE a = 6").get(0)).contains("filter=[=(a, 6)]");
        assertThat(sql.explain("UPDATE t SET b = 0 WHERE a = 6")).contains("filter=[=(a, 6)]");
        assertThat(rows()).hasSize(4);
    }

    @Test
    void whatCannotBeChangedIsRefused() {
        fill();
        long snapshot = iceberg().table().currentSnapshot().snapshotId();
        assertRefused("UPDATE t SET nope = 1", "nope");
        assertRefused(
                "DELETE FROM t /*+ OPTIONS('scan.snapshot-id' = '" + snapshot + "') */ WHERE id = 1", "read-only");
        declare("(id INT, a INT, b INT)", "scan.snapshot-id=" + snapshot);
        assertRefused("UPDATE t SET a = 1", "read-only");
        declare("(id INT, a INT, b INT NOT NULL)");
        assertRefused("UPDATE t SET b = a", "'b'", "it is NOT NULL");
        sql = Sql.streaming();
        declare("(id INT, a INT, b INT)");
        assertRefused("DELETE FROM t WHERE id = 1", "streaming mode");
    }

    @Test
    void anAppendOnlyTableStaysSoUnderAnyDdl() {
        fill("append-only=true");
        declare("(id INT, a INT, b INT)");
        assertRefused("DELETE FROM t", "append-only");
        assertRefused("UPDATE t SET a = 1", "append-only");
        assertRefused("INSERT OVERWRITE t VALUES (1, 1, 1)", "append-only");
        assertRefused(
                "MERGE INTO t USING (VALUES (1)) AS s (id) ON t.id = s.id WHEN MATCHED THEN DELETE", "append-only");
        sql.run("INSERT INTO t VALUES (5, 5, 5)");
        assertThat(rows()).hasSize(5);
    }

    @Test
    void plainParquetIsReadOnly() throws Exception {
        Files.createDirectories(path);
        try (DuckDb duckDb = new DuckDb()) {
            duckDb.run(
                    "COPY (SELECT 1 AS id) TO '%s'",
                    path.resolve("a.parquet").toString().replace("'", "''"));
        }
        declare("(id INT)");
        assertThatThrownBy(() -> sql.run("DELETE FROM t")).hasStackTraceContaining("plain Parquet is read-only");
        assertThat(sql.rows("SELECT * FROM t")).containsExactly("1");
    }
}
