package io.flinklake.source.lookup;

import io.flinklake.spill.SpillFile;
import java.io.Serializable;
import java.lang.reflect.Field;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.streaming.api.operators.StreamingRuntimeContext;
import org.apache.flink.table.functions.FunctionContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a lookup function needs to open its table in a subtask.
 *
 * @param shuffled whether the planner was asked to divide the keys among the subtasks by {@link LookupHash}
 */
public record LookupSetup(LookupSpec spec, boolean shuffled, int retries) implements Serializable {
    private static final Logger LOG = LoggerFactory.getLogger(LookupSetup.class);

    LookupTable open(FunctionContext context) {
        useTemporaryFoldersOf(context);
        TaskInfo task = context.getTaskInfo();
        return new LookupTable(
                spec,
                task.getIndexOfThisSubtask(),
                shuffled ? task.getNumberOfParallelSubtasks() : 1,
                context.getMetricGroup());
    }

    /** Flink offers a function no way to the task manager's {@code io.tmp.dirs}, where the cache belongs. */
    private static void useTemporaryFoldersOf(FunctionContext context) {
        try {
            Object runtime = field(context, FunctionContext.class, "context");
            while (!(runtime instanceof StreamingRuntimeContext)) {
                // The context of an asynchronous function wraps the task's, more than once.
                runtime = field(runtime, runtime.getClass(), "runtimeContext");
            }
            SpillFile.useFoldersOf(((StreamingRuntimeContext) runtime)
                    .getTaskManagerRuntimeInfo()
                    .getConfiguration());
        } catch (ReflectiveOperationException e) {
            LOG.warn("Cannot find 'io.tmp.dirs'. The key cache may go to Java's temporary folder instead.", e);
        }
    }

    private static Object field(Object owner, Class<?> type, String name) throws ReflectiveOperationException {
        Field field = type.getDeclaredField(name);
        field.setAccessible(true);
        return field.get(owner);
    }
}
