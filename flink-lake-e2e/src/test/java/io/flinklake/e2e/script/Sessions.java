package io.flinklake.e2e.script;

import io.flinklake.e2e.Sql;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;

/** A batch session, and streaming sessions that see its catalogs, settings and temporary objects. */
public final class Sessions {
    /** Statements whose effect stays in the session that runs them, and so must be repeated in each other one. */
    private static final Pattern SESSION_LOCAL = Pattern.compile(
            "\\s*((CREATE|ALTER|DROP)\\s+TEMPORARY|USE|LOAD\\s+MODULE|UNLOAD\\s+MODULE)\\b", Pattern.CASE_INSENSITIVE);

    private final Sql batch = Sql.batch();
    private final Configuration streamSettings =
            new Configuration(batch.environment().getConfig().getConfiguration());
    private final String firstCatalog = batch.environment().getCurrentCatalog();
    private final List<String> sessionLocal = new ArrayList<>();

    public Sessions(Path folder) {
        streamSettings.setString("execution.runtime-mode", "streaming");
        streamSettings.setString("execution.checkpointing.interval", "200 ms");
        streamSettings.setString(
                "execution.checkpointing.dir",
                folder.resolve("checkpoints").toUri().toString());
    }

    public Sql batch() {
        return batch;
    }

    public void set(String option, String value) {
        batch.set(option, value);
        streamSettings.setString(option, value);
    }

    /** Runs a statement in the batch session, to its end. */
    public void run(String statement) {
        batch.run(statement);
        if (SESSION_LOCAL.matcher(statement).lookingAt()) {
            sessionLocal.add(statement);
        }
    }

    /** A new session each time, because Flink's environment never forgets a savepoint path that it was once given. */
    @SuppressWarnings("deprecation") // Only registerCatalog takes a catalog that another session has opened.
    public TableEnvironment streaming() {
        TableEnvironment session = TableEnvironment.create(EnvironmentSettings.newInstance()
                .withBuiltInCatalogName("streaming_session")
                .withConfiguration(new Configuration(streamSettings))
                .build());
        for (String name : batch.environment().listCatalogs()) {
            session.registerCatalog(name, batch.environment().getCatalog(name).orElseThrow());
        }
        session.useCatalog(firstCatalog);
        sessionLocal.forEach(session::executeSql);
        return session;
    }

    public TableEnvironment streamingFrom(String savepoint) {
        TableEnvironment session = streaming();
        session.getConfig().set("execution.state-recovery.path", savepoint);
        return session;
    }
}
