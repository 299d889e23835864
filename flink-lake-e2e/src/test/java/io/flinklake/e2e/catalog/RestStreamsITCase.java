package io.flinklake.e2e.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.Meanwhile;
import io.flinklake.e2e.ScriptedTables;
import io.flinklake.e2e.Sql;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.StringReader;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Streaming jobs on a REST catalog, whose server sees every refresh and may be slow to commit. */
class RestStreamsITCase extends CatalogCase {
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aCommitThatIsInFlightDuringARestartIsAppliedOnce(boolean landsBeforeItsRepeat) throws Exception {
        start(Backend.Type.REST);
        sql.run("CREATE TABLE t (id BIGINT)");
        CountDownLatch arrived = new CountDownLatch(1);
        CountDownLatch released = new CountDownLatch(1);
        CompletableFuture<Integer> lateStatus = new CompletableFuture<>();
        AtomicInteger commits = new AtomicInteger();
        backend.restFilter = (request, response, chain) -> {
            HttpServletRequest http = (HttpServletRequest) request;
            int number = http.getMethod().equals("POST") && http.getRequestURI().endsWith("/tables/t")
                    ? commits.incrementAndGet()
                    : 0;
            if (number == 2) {
                HttpServletRequest received = withBodyRead(http);
                arrived.countDown();
                await(released);
                try {
                    chain.doFilter(received, response);
                } finally {
                    lateStatus.complete(((HttpServletResponse) response).getStatus());
                }
                return;
            }
            if (number == 3 && landsBeforeItsRepeat) {
                released.countDown();
                lateStatus.join();
            }
            chain.doFilter(request, response);
            if (number == 3) {
                released.countDown();
            }
        };
        Sql streaming = open(Sql.streaming())
                .set("execution.checkpointing.interval", "50 ms")
                .set("restart-strategy.type", "fixed-delay")
                .set("restart-strategy.fixed-delay.attempts", "5")
                .set("restart-strategy.fixed-delay.delay", "10 ms");
        List<RowData> rows =
                LongStream.range(0, 6).<RowData>mapToObj(GenericRowData::of).toList();
        streaming.run("CREATE TEMPORARY TABLE numbers (id BIGINT) %s", ScriptedTables.paced(rows, 1));
        JobClient job = streaming
                .environment()
                .executeSql("INSERT INTO t SELECT * FROM numbers")
                .getJobClient()
                .orElseThrow();

        await(arrived);
        // The old task stays blocked on its request, so the task manager would wait for it before it ends.
        CompletableFuture<Boolean> replaced = Meanwhile.call(() -> {
            LakeCluster.replaceTaskManager();
            return true;
        });
        job.getJobExecutionResult().get(90, TimeUnit.SECONDS);
        replaced.get();

        assertThat(lateStatus.get()).isEqualTo(landsBeforeItsRepeat ? 200 : 409);
        assertThat(backend.rows("t")).containsExactly("0", "1", "2", "3", "4", "5");
    }

    @Test
    void anIdleStreamIsToldThatNothingHasChanged() throws Exception {
        start(Backend.Type.REST);
        sql.run("CREATE TABLE t (id BIGINT) WITH ('scan.discovery-interval' = '10 ms')");
        sql.run("INSERT INTO t VALUES (1)");
        LiveQuery query =
                new LiveQuery(open(Sql.streaming()).environment().executeSql("SELECT * FROM t")).awaitRows("1");
        Queue<Integer> statuses = new ConcurrentLinkedQueue<>();
        backend.restFilter = (request, response, chain) -> {
            chain.doFilter(request, response);
            statuses.add(((HttpServletResponse) response).getStatus());
        };

        Eventually.holds(() -> assertThat(statuses).hasSizeGreaterThan(20));
        assertThat(statuses.stream().skip(5)).containsOnly(304);

        sql.run("INSERT INTO t VALUES (2)");
        query.awaitRows("1", "2");
    }

    /** A request that no longer needs its connection. */
    private static HttpServletRequest withBodyRead(HttpServletRequest request) throws IOException {
        String body = new String(request.getInputStream().readAllBytes(), UTF_8);
        return new HttpServletRequestWrapper(request) {
            @Override
            public BufferedReader getReader() {
                return new BufferedReader(new StringReader(body));
            }
        };
    }

    private static void await(CountDownLatch latch) {
        assertThat(assertDoesNotThrow(() -> latch.await(90, TimeUnit.SECONDS))).isTrue();
    }
}
