package io.flinklake.e2e.lifecycle;

import io.flinklake.e2e.PathProcedures;
import io.flinklake.e2e.StreamCase;
import java.util.List;

/** Works on tables of events whose rows may change for an hour. */
abstract class LifecycleCase extends StreamCase {
    static final String PLAIN = "(id BIGINT, v BIGINT, ts TIMESTAMP(3), PRIMARY KEY (id) NOT ENFORCED)";
    static final String EVENTS =
            "(id BIGINT, v BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK(), PRIMARY KEY (id) NOT ENFORCED)";
    static final String LATENESS = "waterline.lateness=1 h";

    /** Calls a procedure on {@code t}, with further arguments that are all text. */
    List<String> call(String procedure, String... arguments) {
        return PathProcedures.callOn(sql, procedure, path, arguments);
    }

    /** Creates the stored tables, without rows. */
    void create(String... tables) {
        for (String table : tables) {
            sql.run("INSERT INTO %s (id) SELECT 0 FROM (VALUES 1) AS v(n) WHERE n = 0", table);
        }
    }

    void allowRestarts() {
        streaming
                .set("restart-strategy.type", "fixed-delay")
                .set("restart-strategy.fixed-delay.attempts", "200")
                .set("restart-strategy.fixed-delay.delay", "100 ms");
    }

    /** An hour of 1 January 2020. */
    static String at(int hour) {
        return "TIMESTAMP '2020-01-01 %02d:00:00'".formatted(hour);
    }
}
