package io.flinklake.bootstrap;

import org.apache.flink.table.api.TableException;

/** Thrown when our planner classes cannot be linked against the planner of the running Flink version. */
final class IncompatiblePlannerException extends TableException {
    private static final long serialVersionUID = 1L;

    IncompatiblePlannerException(Throwable cause) {
        super("Cannot load flink-lake's planner extension into this Flink. Use Flink 2.2 or 2.3.", cause);
    }
}
