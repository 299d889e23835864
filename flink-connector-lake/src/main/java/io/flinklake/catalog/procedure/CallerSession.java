package io.flinklake.catalog.procedure;

import io.flinklake.maintenance.JobRunner;
import io.flinklake.table.PlannerExtension;
import java.time.ZoneId;
import java.util.List;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;
import org.apache.flink.util.CollectionUtil;
import org.apache.flink.util.ExceptionUtils;

/** Submits a procedure's jobs with the calling session's settings, but always in batch mode. */
final class CallerSession implements JobRunner {
    private final Configuration settings;

    CallerSession(ProcedureContext context) {
        settings = JobRunner.forBatch(
                context.getExecutionEnvironment().getConfiguration().toMap());
        settings.set(ExecutionOptions.RUNTIME_MODE, RuntimeExecutionMode.BATCH);
    }

    @Override
    public int parallelism() {
        return JobRunner.parallelismOf(settings);
    }

    @Override
    public StreamExecutionEnvironment newEnvironment() {
        return StreamExecutionEnvironment.getExecutionEnvironment(settings);
    }

    @Override
    public JobClient submit(StreamGraph job) throws Exception {
        return newEnvironment().executeAsync(job);
    }

    /**
     * Creates a session in which our statements are active, whatever the class path order. It does not see the caller's
     * temporary objects.
     */
    TableEnvironment newSession() {
        return PlannerExtension.find()
                .orElseThrow(() -> new TableException(
                        "Cannot run this procedure without flink-lake's planner extension. Use the whole jar."))
                .newSession(EnvironmentSettings.newInstance()
                        .withConfiguration(settings)
                        .withClassLoader(Thread.currentThread().getContextClassLoader())
                        .build());
    }

    ZoneId zone() {
        TableConfig session = TableConfig.getDefault();
        session.addConfiguration(settings);
        return session.getLocalTimeZone();
    }

    static List<Row> rows(TableResult result) {
        try (CloseableIterator<Row> rows = result.collect()) {
            return CollectionUtil.iteratorToList(rows);
        } catch (Exception e) {
            ExceptionUtils.rethrow(e);
            throw new AssertionError(e);
        }
    }
}
