package io.flinklake.e2e.catalog;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.Sql;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Works in database {@code db} of catalog {@code lake}. */
@ExtendWith(LakeCluster.class)
abstract class CatalogCase {
    @TempDir
    Path folder;

    Backend backend;
    Sql sql;

    void start(Backend.Type type) throws Exception {
        backend = new Backend(type, folder);
        sql = open(Sql.batch());
    }

    Sql open(Sql session) {
        session.set("parallelism.default", "1");
        session.run("CREATE CATALOG lake WITH ('type' = 'lake', %s)", Backend.sql(backend.options));
        session.run("CREATE DATABASE IF NOT EXISTS lake.db COMMENT 'ours'");
        session.run("USE lake.db");
        return session;
    }

    String ddl(String table) {
        return sql.rows("SHOW CREATE TABLE %s", table).get(0);
    }

    void refused(String statement, String phrase) {
        assertThatThrownBy(() -> sql.run(statement)).as(statement).hasStackTraceContaining(phrase);
    }

    @AfterEach
    void stop() throws Exception {
        backend.stop();
    }
}
