package io.flinklake.e2e.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.metastore.TableLocation;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.table.api.CompiledPlan;
import org.apache.flink.table.api.TablePipeline;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.iceberg.TableUtil;
import org.junit.jupiter.api.Test;

public class InsertITCase extends WriteCase {
    private static final AtomicBoolean FAILED = new AtomicBoolean();

    @Test
    void theFirstInsertCreatesTheTableThatTheDdlDescribes() {
        declare(
                "(id INT COMMENT 'the key', twice AS id * 2, region STRING, PRIMARY KEY (id) NOT ENFORCED)"
                        + " PARTITIONED BY (region)",
                "format-version=2",
                "write.parquet.compression-codec=snappy");

        assertThat(sql.explain("INSERT INTO t VALUES (1, 'a')")).contains("Sink");
        assertThat(path).doesNotExist();
        sql.run("INSERT INTO t VALUES (1, 'a'), (2, 'b')");
        sql.run("INSERT INTO t (region, id) VALUES ('c', 3)");
        sql.run("INSERT INTO t PARTITION (region = 'd') (id) VALUES (4)");
        sql.run("INSERT INTO t (id) VALUES (5)");

        assertThat(rows()).containsExactly("1|a", "2|b", "3|c", "4|d", "5|null");
        assertThat(table().snapshots()).hasSize(4);
        assertThat(TableUtil.formatVersion(table())).isEqualTo(2);
        assertThat(table().schema().identifierFieldNames()).containsExactly("id");
        assertThat(table().schema().findField("id").doc()).isEqualTo("the key");
        assertThat(table().spec().identitySourceIds()).containsExactly(2);
        assertThat(table().sortOrder().fields()).singleElement().hasToString("identity(1) ASC NULLS FIRST");
        assertThat(table().properties()).containsEntry("write.parquet.compression-codec", "snappy");
    }

    @Test
    void everyTypeReachesAnotherEngine() throws Exception {
        sql.set("table.local-time-zone", "Europe/Oslo");
        sql.run("""
                CREATE TABLE t %s AS SELECT TRUE a, CAST(-1 AS TINYINT) b, CAST(-2 AS SMALLINT) c, 3 d, 4000000000 e,
                  CAST(0.5 AS FLOAT) f, 1e100 g, -1.25 h, CAST('12345678901234567890.123' AS DECIMAL(23, 3)) i, 'é😀' j, x'00ff' k,
                  CAST(x'01' AS BYTES) l, DATE '1969-12-31' m, TIME '23:59:58.125' n,
                  TIMESTAMP '1969-12-31 23:59:59.999999' o, TIMESTAMP '2020-01-01 00:00:00.123456789' p,
                  CAST(TIMESTAMP '2020-01-01 01:00:00' AS TIMESTAMP_LTZ(3)) q,
                  ARRAY[ARRAY[1, CAST(NULL AS INT)], CAST(NULL AS ARRAY<INT>)] r,
                  MAP['k', CAST(ROW(1, 'x') AS ROW<u INT, v STRING>)] s, COLLECT(w) bag
                FROM (VALUES (7), (7)) v(w)""", with());

        assertThat(duckDb("SELECT a, b, c, d, e, f, g, h, i, j, hex(k), hex(l), m::VARCHAR, n::VARCHAR, o::VARCHAR,"
                        + " p::VARCHAR, epoch_ms(q), r::VARCHAR, s::VARCHAR, bag::VARCHAR FROM t"))
                .isEqualTo("true|-1|-2|3|4000000000|0.5|1.0E100|-1.25|12345678901234567890.123|é😀|00FF|01|1969-12-31"
                        + "|23:59:58.125|1969-12-31 23:59:59.999999|2020-01-01 00:00:00.123456789|1577836800000"
                        + "|[[1, NULL], NULL]|{k={'u': 1, 'v': x}}|{7=2}");
        assertThat(TableUtil.formatVersion(table())).isEqualTo(3);
        assertThat(rows()).hasSize(1);
    }

    @Test
    void noRowsCreateAnEmptyTableAndThenChangeNothing() {
        declare("(id INT)");

        sql.run("INSERT INTO t SELECT 1 FROM (VALUES (0)) WHERE FALSE");
        sql.run("INSERT INTO t SELECT 1 FROM (VALUES (0)) WHERE FALSE");

        assertThat(rows()).isEmpty();
        assertThat(table().snapshots()).hasSize(1);
    }

    @Test
    void parallelWritersShareOneSnapshot() throws Exception {
        numbers(3000);
        declare("(id BIGINT)", "sink.parallelism=3");

        sql.run("INSERT INTO t SELECT n FROM numbers");

        assertThat(duckDb("SELECT count(*), count(DISTINCT id), count(DISTINCT filename) FROM t"))
                .isEqualTo("3000|3000|3");
        assertThat(table().snapshots()).hasSize(1);
    }

    @Test
    void insertsOfOneStatementSetAllArrive() {
        declare("(id INT, p STRING) PARTITIONED BY (p)");

        sql.run("""
                EXECUTE STATEMENT SET BEGIN
                  INSERT INTO t VALUES (1, 'a');
                  INSERT INTO t VALUES (2, 'a');
                  INSERT OVERWRITE t PARTITION (p = 'b') VALUES (3);
                  INSERT OVERWRITE t PARTITION (p = 'c') VALUES (4);
                END""");

        assertThat(rows()).containsExactly("1|a", "2|a", "3|b", "4|c");
    }

    @Test
    void aPlanThatIsExecutedTwiceInsertsTwice() throws Exception {
        declare("(id INT, p STRING) PARTITIONED BY (p)");
        CompiledPlan plan = sql.environment().compilePlanSql("INSERT INTO t VALUES (1, 'a')");
        TablePipeline pipeline = sql.environment().sqlQuery("SELECT 2, 'b'").insertInto("t");

        for (int run = 0; run < 2; run++) {
            plan.execute().await();
            pipeline.execute().await();
        }

        assertThat(rows()).containsExactly("1|a", "1|a", "2|b", "2|b");
    }

    @Test
    void awkwardPartitionValuesStayData() {
        List<String> values = List.of("", "..", "../../x", "a/b=c%2F", "it's \"so\"", "null", "東京", "x".repeat(70_000));
        declare("(p STRING, `odd.name` INT) PARTITIONED BY (p, `odd.name`)");
        StringBuilder insert = new StringBuilder("INSERT INTO t VALUES (CAST(NULL AS STRING), 2)");
        values.forEach(value -> insert.append(", (CAST(%s AS STRING), 1)"
                .formatted(value.length() > 100 ? "REPEAT('x', 70000)" : "'" + value.replace("'", "''") + "'")));

        sql.run(insert.toString());

        assertThat(rows())
                .hasSize(9)
                .contains("null|2")
                .containsAll(values.stream().map(value -> value + "|1").toList());
        assertThat(path.resolve("data").toFile().listFiles()).hasSize(9).allMatch(file -> file.isFile());
    }

    @Test
    void aFailedInsertLeavesThingsAsTheyWere() {
        numbers(5000);
        sql.set("parallelism.default", "1");
        declare("(id BIGINT)", "write.target-file-size-bytes=4000");
        String failing = "INSERT INTO t SELECT CAST(CAST(n AS STRING) || IF(n = 4999, 'x', '') AS BIGINT) FROM numbers";

        assertThatThrownBy(() -> sql.run(failing)).hasStackTraceContaining("4999x");
        assertThat(TableLocation.ofPath(path.toString()).contents()).isEqualTo(TableLocation.Contents.EMPTY);
        assertThat(path.resolve("data")).isEmptyDirectory();

        sql.run("INSERT INTO t VALUES (1)");
        assertThatThrownBy(() -> sql.run(failing.replace("INTO", "OVERWRITE"))).hasStackTraceContaining("4999x");
        assertThat(rows()).containsExactly("1");
        assertThat(path.resolve("data").toFile().list()).hasSize(1);
    }

    @Test
    void aRestartedJobWritesEachRowOnce() throws Exception {
        FAILED.set(false);
        numbers(5000);
        sql.set("restart-strategy.type", "fixed-delay").set("restart-strategy.fixed-delay.delay", "0 s");
        sql.environment().createTemporaryFunction("fail_once", FailOnce.class);
        declare("(id BIGINT)", "write.target-file-size-bytes=4000");

        sql.run("INSERT INTO t SELECT fail_once(n) FROM numbers");

        assertThat(FAILED).isTrue();
        assertThat(duckDb("SELECT count(*), count(DISTINCT id) FROM t")).isEqualTo("5000|5000");
        assertThat(path.resolve("data").toFile().list()).hasSameSizeAs(files());
    }

    /** Fails the first time that it sees the last number. */
    public static final class FailOnce extends ScalarFunction {
        public Long eval(Long n) {
            if (n == 4999 && FAILED.compareAndSet(false, true)) {
                throw new IllegalStateException("boom");
            }
            return n;
        }
    }
}
