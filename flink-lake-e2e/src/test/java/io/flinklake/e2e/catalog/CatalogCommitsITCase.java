package io.flinklake.e2e.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.Meanwhile;
import io.flinklake.e2e.Sql;
import io.flinklake.e2e.services.HiveMetastore;
import io.flinklake.e2e.services.Relay;
import io.flinklake.e2e.services.Services;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.PrintWriter;
import java.io.Writer;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Commits whose replies are lost, and commits that race, on each type of catalog that has a server. */
class CatalogCommitsITCase extends CatalogCase {
    static Set<Backend.Type> types() {
        return Boolean.getBoolean(Services.FLAG) ? Backend.types() : EnumSet.of(Backend.Type.JDBC, Backend.Type.REST);
    }

    @ParameterizedTest
    @MethodSource("types")
    void aCommitWhoseReplyIsLostHoldsOnce(Backend.Type type) throws Exception {
        start(type);
        AtomicBoolean loseAReply = makeLossy(type);
        sql.run("CREATE TABLE t (id INT)");
        sql.run("INSERT INTO t VALUES (1), (2)");
        Sql streaming = open(Sql.streaming().set("execution.checkpointing.interval", "100 ms"));
        for (Runnable statement : List.<Runnable>of(
                () -> sql.run("INSERT INTO t VALUES (3)"),
                () -> sql.run("DELETE FROM t WHERE id = 1"),
                () -> streaming.run("INSERT INTO t VALUES (4)"))) {
            loseAReply.set(true);
            statement.run();
            assertThat(loseAReply).isFalse();
        }
        assertThat(backend.rows("t")).containsExactly("2", "3", "4");
        assertThat(backend.table("t").snapshots()).hasSize(4);
    }

    @ParameterizedTest
    @MethodSource("types")
    void racingInsertsLoseNoRow(Backend.Type type) throws Exception {
        start(type);
        sql.run("CREATE TABLE t (id INT)");
        IntStream.range(0, 3)
                .mapToObj(writer -> Meanwhile.call(() -> {
                    Sql session = open(Sql.batch());
                    return IntStream.range(0, 3)
                            .mapToObj(i -> session.run("INSERT INTO t VALUES (%s)", 3 * writer + i))
                            .toList();
                }))
                .toList()
                .forEach(CompletableFuture::join);
        assertThat(backend.rows("t")).containsExactly("0", "1", "2", "3", "4", "5", "6", "7", "8");
    }

    /** Returns the switch that makes the next commit succeed and then report a failure. */
    private AtomicBoolean makeLossy(Backend.Type type) {
        AtomicBoolean lose = new AtomicBoolean();
        switch (type) {
            case JDBC -> {
                backend.options.computeIfPresent("uri", (option, uri) -> uri.replace(":sqlite:", ":lossy:"));
                sql = open(Sql.batch());
                return LossyDriver.LOSE_A_REPLY;
            }
            case HIVE -> {
                return HiveMetastore.LOSE_A_REPLY;
            }
            case REST ->
                backend.restFilter = (request, response, chain) -> {
                    HttpServletRequest call = (HttpServletRequest) request;
                    boolean isLost = call.getMethod().equals("POST")
                            && call.getRequestURI().endsWith("/tables/t")
                            && lose.getAndSet(false);
                    chain.doFilter(
                            request,
                            !isLost
                                    ? response
                                    : new HttpServletResponseWrapper((HttpServletResponse) response) {
                                        @Override
                                        public PrintWriter getWriter() {
                                            setStatus(504);
                                            return new PrintWriter(Writer.nullWriter());
                                        }
                                    });
                };
            default ->
                backend.aws.relay.filter = call -> {
                    Relay.Reply reply = backend.aws.answer(call);
                    boolean commits = call.header("X-Amz-Target").endsWith(".UpdateTable")
                            || (call.method().equals("PUT") && call.target().endsWith(".metadata.json"));
                    return commits && lose.getAndSet(false) ? Relay.Reply.of(500, "") : reply;
                };
        }
        return lose;
    }
}
