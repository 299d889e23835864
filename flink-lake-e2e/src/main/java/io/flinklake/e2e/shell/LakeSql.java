package io.flinklake.e2e.shell;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.flinklake.e2e.EmbeddedCluster;
import io.flinklake.e2e.shell.ScriptFeeder.Outcome;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.table.client.cli.CliClient;
import org.apache.flink.table.client.gateway.Executor;
import org.apache.flink.table.client.gateway.SingleSessionManager;
import org.apache.flink.table.gateway.rest.SqlGatewayRestEndpoint;
import org.apache.flink.table.gateway.service.SqlGatewayServiceImpl;
import org.apache.flink.table.gateway.service.context.DefaultContext;

/** Flink's SQL client, its gateway and a cluster, all in one process and on loopback. */
public final class LakeSql {
    private static final int SLOTS = 8;
    private static final Map<String, String> DEFAULTS = Map.of(
            "execution.runtime-mode", "batch",
            "parallelism.default", "2",
            "restart-strategy.type", "none",
            "table.dml-sync", "true",
            "sql-client.execution.result-mode", "tableau");

    private LakeSql() {}

    public static void main(String[] words) {
        if (List.of(words).contains("--help")) {
            System.out.print(ShellArguments.usage());
            return;
        }
        int status = 1;
        try {
            status = run(ShellArguments.parse(List.of(words))) == Outcome.FAILED ? 1 : 0;
        } catch (Exception e) {
            System.err.println("lake-sql: " + e.getMessage());
            for (Throwable cause = e.getCause(); cause != null; cause = cause.getCause()) {
                System.err.println("  caused by " + cause);
            }
        } finally {
            // The gateway leaves threads behind.
            System.exit(status);
        }
    }

    private static Outcome run(ShellArguments arguments) throws Exception {
        try (MiniCluster cluster = EmbeddedCluster.start(SLOTS, "1g")) {
            Configuration settings = EmbeddedCluster.loopback();
            DEFAULTS.forEach(settings::setString);
            settings.setString("execution.target", "remote");
            settings.setString(
                    "rest.port", String.valueOf(cluster.getRestAddress().get().getPort()));
            arguments.settings().forEach(settings::setString);
            DefaultContext context = new DefaultContext(settings, List.of());
            try (var gateway = new SqlGatewayRestEndpoint(
                    EmbeddedCluster.loopback(), new SqlGatewayServiceImpl(new SingleSessionManager(context)))) {
                gateway.start();
                try (Executor executor =
                        Executor.create(context, Objects.requireNonNull(gateway.getServerAddress()), "lake")) {
                    return converse(executor, arguments);
                }
            }
        }
    }

    private static Outcome converse(Executor executor, ShellArguments arguments) throws IOException {
        ScriptFeeder runner = new ScriptFeeder(executor, System.out);
        for (String script : arguments.scripts()) {
            Outcome outcome = runner.run(script);
            if (outcome != Outcome.DONE) {
                return outcome;
            }
        }
        if (!arguments.readsInput()) {
            return Outcome.DONE;
        }
        if (!Boolean.getBoolean("lake.terminal")) {
            return runner.run(new String(System.in.readAllBytes(), UTF_8));
        }
        Path history = Path.of(System.getProperty("user.home"), ".flink-sql-history");
        try (CliClient client = new CliClient(CliClient.DEFAULT_TERMINAL_FACTORY, executor, history)) {
            client.executeInInteractiveMode();
        }
        return Outcome.DONE;
    }
}
