package io.flinklake.e2e;

import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.apache.flink.table.functions.ScalarFunction;

/** The function {@code mid_job(x)}, which returns its argument and runs something once, in the middle of a job. */
public final class MidJob extends ScalarFunction {
    private static final AtomicReference<Runnable> ACTION = new AtomicReference<>();

    /** Runs a statement that calls the function. A session works only on the thread that opened it, so the action needs its own. */
    public static void run(Sql session, String statement, Runnable action) {
        session.run("CREATE TEMPORARY SYSTEM FUNCTION IF NOT EXISTS mid_job AS '%s'", MidJob.class.getName());
        ACTION.set(action);
        session.run(statement);
        if (ACTION.get() != null) {
            throw new AssertionError("The job did not call mid_job");
        }
    }

    public Integer eval(Integer value) {
        Stream.ofNullable(ACTION.getAndSet(null)).forEach(Runnable::run);
        return value;
    }

    @Override
    public boolean isDeterministic() {
        return false;
    }
}
