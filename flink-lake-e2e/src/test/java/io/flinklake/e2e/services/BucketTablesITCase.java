package io.flinklake.e2e.services;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.Sql;
import io.flinklake.e2e.catalog.Backend;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables in a bucket, with faults and checks that need a store whose every request a test can change. */
@Services
@ExtendWith(LakeCluster.class)
class BucketTablesITCase {
    private final Sql sql = Sql.batch().set("parallelism.default", "1");
    private Aws aws;

    @BeforeEach
    void start() throws Exception {
        aws = new Aws();
    }

    @AfterEach
    void stop() {
        aws.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"ignores", "rejects"})
    void aStoreWithoutConditionalWritesIsReadOnly(String way) {
        aws.relay.filter = call -> call.headers().remove("If-None-Match") != null && way.equals("rejects")
                ? Relay.Reply.of(501, "")
                : aws.answer(call);
        declare("s3://lake/t", Map.of());

        assertThatThrownBy(() -> sql.run("INSERT INTO t VALUES (1)"))
                .hasStackTraceContaining("does not enforce If-None-Match");
        assertThatThrownBy(() -> sql.rows("SELECT * FROM t"))
                .hasStackTraceContaining("there is no such file or folder");
    }

    @Test
    void anOverlappingPutIsRepeated() {
        AtomicInteger conflicts = new AtomicInteger(2);
        aws.relay.filter = call ->
                call.method().equals("PUT") && call.target().endsWith(".json") && conflicts.getAndDecrement() > 0
                        ? Relay.Reply.of(409, "<Error><Code>ConditionalRequestConflict</Code></Error>")
                        : aws.answer(call);
        declare("s3://lake/t", Map.of());

        sql.run("INSERT INTO t VALUES (1)");
        assertThat(sql.rows("SELECT * FROM t")).containsExactly("1");
        assertThat(conflicts).hasNegativeValue();
    }

    @Test
    void everyObjectIsEncryptedWithTheKmsKey() {
        Set<String> keys = ConcurrentHashMap.newKeySet();
        aws.relay.filter = call -> {
            if (call.method().equals("PUT")) {
                keys.add(call.header("x-amz-server-side-encryption") + " "
                        + call.header("x-amz-server-side-encryption-aws-kms-key-id"));
            }
            return aws.answer(call);
        };
        declare("s3://lake/t", Map.of("s3.sse.type", "kms", "s3.sse.key", "alias/lake"));

        Stream.of("INSERT INTO t VALUES (1), (2)", "DELETE FROM t WHERE id = 1", "CREATE INDEX ix ON t (id)")
                .forEach(sql::run);
        assertThat(sql.rows("SELECT * FROM t")).containsExactly("2");
        assertThat(keys).containsExactly("aws:kms alias/lake");
    }

    @ParameterizedTest
    @ValueSource(strings = {"r2://lake/50% é+t", "gs://lake/t", "s3a://lake"})
    void theS3ClientServesOtherSchemes(String path) {
        declare(path, Map.of("io-impl", "org.apache.iceberg.aws.s3.S3FileIO"));

        Stream.of("INSERT INTO t VALUES (1), (2)", "DELETE FROM t WHERE id = 1").forEach(sql::run);
        assertThat(sql.rows("SELECT * FROM t")).containsExactly("2");
    }

    @Test
    void aCommitDuringARenameInGlueIsRefusedAndNotLost() {
        Map<String, String> options = aws.options();
        options.putAll(Map.of("catalog-type", "glue", "warehouse", "s3://lake/w"));
        Consumer<Sql> open = session -> {
            session.run("CREATE CATALOG lake WITH ('type' = 'lake', %s)", Backend.sql(options));
            session.run("USE CATALOG lake");
        };
        open.accept(sql);
        sql.run("CREATE TABLE a AS SELECT 1 AS id");
        List<Throwable> refusals = new CopyOnWriteArrayList<>();
        aws.relay.filter = call -> {
            if (call.header("X-Amz-Target").endsWith(".DeleteTable")) {
                Sql other = Sql.batch();
                open.accept(other);
                refusals.add(catchThrowable(() -> other.run("INSERT INTO a VALUES (2)")));
            }
            return aws.answer(call);
        };

        sql.run("ALTER TABLE a RENAME TO b");
        sql.run("INSERT INTO b VALUES (3)");
        assertThat(refusals)
                .singleElement()
                .satisfies(refusal -> assertThat(refusal).hasStackTraceContaining("it is being renamed"));
        assertThat(sql.rows("SELECT * FROM b")).containsExactly("1", "3");
    }

    private void declare(String path, Map<String, String> more) {
        Map<String, String> options = aws.options();
        options.remove("glue.endpoint");
        options.putAll(more);
        sql.run("CREATE TABLE t (id INT) WITH ('connector' = 'lake', 'path' = '%s', %s)", path, Backend.sql(options));
    }
}
