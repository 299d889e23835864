package io.flinklake.e2e.change;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.flinklake.e2e.IcebergTable;
import io.flinklake.e2e.QueryResults;
import io.flinklake.e2e.Sql;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.PlanReference;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.internal.TableEnvironmentImpl;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.table.functions.SpecializedFunction;
import org.apache.flink.table.functions.UserDefinedFunction;
import org.apache.flink.table.operations.ModifyOperation;
import org.apache.flink.table.operations.Operation;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Another commit falls between a statement's snapshot and its own commit. */
class ConcurrentChangesITCase extends ChangeCase {
    private static final String MERGE = "MERGE INTO t USING (VALUES (1), (7)) AS s (k) ON t.id = s.k"
            + " WHEN MATCHED AND v < 0 THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (k, 70)";
    private static final AtomicReference<Runnable> MEANWHILE = new AtomicReference<>();

    /** Runs something once, in the middle of a job. */
    public static final class Meanwhile extends ScalarFunction {
        public Integer eval(Integer value) {
            Stream.ofNullable(MEANWHILE.getAndSet(null)).forEach(Runnable::run);
            return value;
        }

        @Override
        public boolean isDeterministic() {
            return false;
        }
    }

    /** Runs something once, while Flink generates the code that calls it: after one scan is planned, and before the next. */
    public static final class WhilePlanning extends ScalarFunction implements SpecializedFunction {
        public Integer eval(Integer value) {
            return value;
        }

        @Override
        public UserDefinedFunction specialize(SpecializedContext context) {
            Stream.ofNullable(MEANWHILE.getAndSet(null)).forEach(Runnable::run);
            return this;
        }
    }

    private void fill(String definition, String... options) {
        declare(definition, options);
        sql.run("INSERT INTO t SELECT * FROM (VALUES (1, 10), (2, 20), (3, 30)) ORDER BY 1");
        sql.environment().createTemporaryFunction("meanwhile", Meanwhile.class);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            DELETE FROM t WHERE id = 1           | DELETE FROM t WHERE id = 2             | 3:30
            DELETE FROM t WHERE id < 3           | DELETE FROM t WHERE id > 1             | ''
            DELETE FROM t WHERE id = 1           | DELETE FROM t                          | ''
            DELETE FROM t WHERE id = 2           | INSERT INTO t VALUES (0, 0), (5, 50)   | 0:0 1:10 3:30 5:50
            DELETE FROM t WHERE v > 25           | INSERT INTO t VALUES (4, 40)           | 1:10 2:20 4:40
            UPDATE t SET v = v + 1 WHERE id = 1  | UPDATE t SET v = v + 2 WHERE id = 2    | 1:11 2:22 3:30
            MERGE                                | UPDATE t SET v = 0 WHERE id = 2        | 1:10 2:0 3:30 7:70""")
    void commitsThatDoNotConflictBothHold(String ours, String theirs, String expected) throws Exception {
        fill("(id INT, v INT)");
        runAround(ours, () -> sql.run(theirs));
        assertThat(String.join(" ", rows()).replace('|', ':')).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            UPDATE t SET v = v + 1 WHERE id = 1  | UPDATE t SET v = v + 2 WHERE id = 1   | true
            UPDATE t SET v = v + 1 WHERE id = 1  | DELETE FROM t WHERE v = 10            | true
            DELETE FROM t WHERE id = 1           | UPDATE t SET id = 9 WHERE id = 1      | true
            DELETE FROM t WHERE id = 1           | INSERT OVERWRITE t SELECT * FROM t    | true
            DELETE FROM t WHERE v > 25           | INSERT INTO t SELECT 4, MAX(v) FROM t | false
            DELETE FROM t WHERE v > 25           | UPDATE t SET v = 26 WHERE id = 1      | false
            MERGE                                | INSERT INTO t SELECT 7, MAX(v) FROM t | false
            MERGE                                | DELETE FROM t WHERE id = 1            | false
            DELETE FROM t WHERE v = (SELECT MIN(v) + 10 FROM t) | DELETE FROM t WHERE id = 1 | false""")
    void aConflictChangesNothing(String ours, String theirs, boolean alsoUnderSnapshotIsolation) throws Exception {
        fill("(id INT, v INT)");
        long start = iceberg().table().currentSnapshot().snapshotId();
        List<String> afterTheirs = new ArrayList<>();
        Throwable failure = catchThrowable(() -> runAround(ours, () -> {
            sql.run(theirs);
            afterTheirs.addAll(iceberg().rows());
        }));
        assertThat(failure).hasStackTraceContaining("conflicts with a concurrent commit");
        assertThat(rows()).isEqualTo(afterTheirs);

        iceberg().table().manageSnapshots().rollbackTo(start).commit();
        declare(
                "(id INT, v INT)",
                "write.delete.isolation-level=snapshot",
                "write.update.isolation-level=snapshot",
                "write.merge.isolation-level=snapshot");
        assertThat(catchThrowable(() -> runAround(ours, () -> sql.run(theirs))) != null)
                .isEqualTo(alsoUnderSnapshotIsolation);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            UPDATE t SET v = v + 1 WHERE id < 3  | (1, 0)         | 1:0 2:21 3:30
            DELETE FROM t WHERE v < 25           | (1, 0), (4, 0) | 1:0 3:30 4:0
            UPDATE t SET id = 9 WHERE id = 1     | (1, 0)         | 1:0 2:20 3:30 9:10
            MERGE                                | (7, 0)         | 1:10 2:20 3:30 7:0""")
    void aStatementCountsAsBeforeAnUpsertUnlessItMustBeSerializable(String ours, String upserted, String expected)
            throws Exception {
        String keyed = "(id INT, v INT, PRIMARY KEY (id) NOT ENFORCED)";
        fill(keyed);
        long start = iceberg().table().currentSnapshot().snapshotId();
        Runnable upsert = () -> sql.run("INSERT INTO t VALUES " + upserted);

        runAround(ours, upsert);
        assertThat(String.join(" ", rows()).replace('|', ':')).isEqualTo(expected);

        iceberg().table().manageSnapshots().rollbackTo(start).commit();
        declare(
                keyed,
                "write.delete.isolation-level=serializable",
                "write.update.isolation-level=serializable",
                "write.merge.isolation-level=serializable");
        assertThatThrownBy(() -> runAround(ours, upsert)).hasStackTraceContaining("conflicts with a concurrent commit");
    }

    @Test
    void twoDeletesAgreeWhenOneEndsAFileThatHadDeletes() throws Exception {
        fill("(id INT, v INT)");
        sql.run("DELETE FROM t WHERE id = 1");
        runAround("DELETE FROM t WHERE id = 2", () -> sql.run("DELETE FROM t WHERE id + 0 > 1"));
        assertThat(rows()).isEmpty();
    }

    @Test
    void scansThatFlinkWouldMergeReadTheSnapshotOfTheOthers() throws Exception {
        fill("(id INT, v INT)");
        sql.run("CREATE TABLE copied (n INT) %s", with(path.resolveSibling("copied")));
        runAround(
                "INSERT INTO copied SELECT id FROM t UNION ALL SELECT v FROM t UNION ALL SELECT -id FROM t WHERE v > 20",
                () -> sql.run("INSERT INTO t VALUES (4, 40)"));
        assertThat(sql.rows("SELECT * FROM copied")).containsExactly("-3", "1", "10", "2", "20", "3", "30");
    }

    /** Flink translates a scan that feeds a join directly while it optimizes, and the other scans afterwards. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            DELETE FROM t WHERE v < (SELECT MAX(planned(v)) FROM t)                     | 3:30 4:40
            INSERT OVERWRITE t SELECT * FROM t WHERE v < (SELECT MAX(planned(v)) FROM t)  | 1:10 2:20 4:40
            INSERT INTO t SELECT -id, 0 FROM t WHERE v = (SELECT MAX(planned(v)) FROM t)  | -3:0 1:10 2:20 3:30 4:40""")
    void theScansOfAJoinReadOneSnapshot(String statement, String expected) {
        fill("(id INT, v INT)");
        sql.environment().createTemporaryFunction("planned", WhilePlanning.class);
        IcebergTable other = iceberg();
        MEANWHILE.set(() -> other.append(List.of(other.row(4, 40))));

        sql.run(statement);

        assertThat(String.join(" ", rows()).replace('|', ':')).isEqualTo(expected);
    }

    @Test
    void aTableObjectReadsWhatIsThereWhenItIsExecuted() {
        fill("(id INT, v INT)");
        Table count = sql.environment().sqlQuery("SELECT COUNT(*) FROM t");
        IcebergTable other = iceberg();
        other.append(List.of(other.row(4, 40)));

        assertThat(QueryResults.fetch(count.execute(), Duration.ofSeconds(1)))
                .map(Sql::text)
                .containsExactly("4");
    }

    @Test
    void theScansOfACompiledPlanReadOneSnapshot() throws Exception {
        fill("(id INT, v INT)");
        sql.run("CREATE TABLE copied (n INT) %s", with(path.resolveSibling("copied")));
        sql.environment().createTemporaryFunction("planned", WhilePlanning.class);
        String plan = sql.environment()
                .compilePlanSql(
                        "INSERT INTO copied SELECT planned(id) FROM t WHERE id > 2 UNION ALL SELECT planned(v) FROM t WHERE v > 20")
                .asJsonString();
        IcebergTable other = iceberg();

        MEANWHILE.set(() -> other.append(List.of(other.row(4, 40))));
        sql.environment().executePlan(PlanReference.fromJsonString(plan)).await();

        assertThat(rows()).contains("4|40");
        assertThat(sql.rows("SELECT * FROM copied")).containsExactly("3", "30");
    }

    @Test
    void anEqualityDeleteOfAnUpdatedRowIsAConflict() {
        fill("(id INT, v INT)", "format-version=2");
        IcebergTable other = iceberg();
        assertThatThrownBy(() -> runAround(
                        "UPDATE t SET v = 0 WHERE id = 2", () -> other.deleteEqual(List.of("id"), other.row(2, 20))))
                .hasStackTraceContaining("conflicts with a concurrent commit");
        assertThat(rows()).containsExactly("1|10", "3|30");
    }

    @Test
    void aKeyThatArrivesMeanwhileIsReplacedByAnInsertAndRefusesAnUpdate() {
        fill("(id INT, v INT, PRIMARY KEY (id) NOT ENFORCED)");
        IcebergTable other = iceberg();
        MEANWHILE.set(() -> other.append(List.of(other.row(5, -1))));
        sql.run("INSERT INTO t SELECT meanwhile(id) + 2, v FROM t WHERE id > 1");
        assertThat(rows()).containsExactly("1|10", "2|20", "3|30", "4|20", "5|30");

        MEANWHILE.set(() -> other.append(List.of(other.row(6, -1))));
        assertThatThrownBy(() -> sql.run("UPDATE t SET id = meanwhile(id) + 5 WHERE id = 1"))
                .hasStackTraceContaining("already has the primary key (6)");
        assertThat(rows()).contains("1|10", "6|-1").hasSize(6);
    }

    @Test
    void aRestartedJobChangesEachRowOnce() {
        fill("(id INT, v INT)");
        sql.set("restart-strategy.type", "fixed-delay").set("restart-strategy.fixed-delay.delay", "10 ms");
        MEANWHILE.set(() -> {
            throw new IllegalStateException("a planned failure");
        });
        sql.run(
                "MERGE INTO t USING (VALUES (1), (2)) AS s (k) ON id = k WHEN MATCHED THEN UPDATE SET v = meanwhile(v) + 1");
        assertThat(MEANWHILE.get()).isNull();
        assertThat(rows()).containsExactly("1|11", "2|21", "3|30");
        assertThat(iceberg().table().snapshots()).hasSize(2);
    }

    /** A statement takes its snapshot when it is parsed. */
    private void runAround(String statement, Runnable meanwhile) throws Exception {
        TableEnvironmentImpl environment = (TableEnvironmentImpl) sql.environment();
        Operation parsed = environment
                .getParser()
                .parse(statement.equals("MERGE") ? MERGE : statement)
                .get(0);
        StreamExecutionEnvironment job = StreamExecutionEnvironment.getExecutionEnvironment(
                environment.getConfig().getConfiguration());
        environment.getPlanner().translate(List.of((ModifyOperation) parsed)).forEach(job::addOperator);
        meanwhile.run();
        job.executeAsync().getJobExecutionResult().get();
    }
}
