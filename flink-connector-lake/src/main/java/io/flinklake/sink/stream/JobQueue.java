package io.flinklake.sink.stream;

import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayDeque;
import java.util.Queue;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.taskexecutor.GlobalAggregateManager;
import org.apache.flink.util.InstantiationUtil;
import org.jspecify.annotations.Nullable;

/**
 * A queue that all tasks of a job share. It lives on the job manager, as one of Flink's global aggregates, and so needs
 * no edge in the job graph: a new edge would change the operator ids by which savepoints are restored. It is not part
 * of any checkpoint, and it outlives a restart of the tasks.
 */
final class JobQueue<T extends Serializable> {
    /** Well below Flink's default message limit of 10 MiB. */
    private static final int MOST_BYTES = 6 << 20;

    private static final byte[] NOTHING = {};

    private final GlobalAggregateManager jobManager;
    private final String name;

    JobQueue(Environment task, String name) {
        this.jobManager = task.getGlobalAggregateManager();
        this.name = name;
    }

    /** Adds an item, unless it is too large to send. */
    boolean offer(T item) throws IOException {
        byte[] bytes = InstantiationUtil.serializeObject(item);
        if (bytes.length > MOST_BYTES) {
            return false;
        }
        jobManager.updateGlobalAggregate(name, bytes, new Access(false));
        return true;
    }

    /** Removes the oldest item; null if there is none. */
    @Nullable
    T poll() throws IOException {
        byte[] item = jobManager.updateGlobalAggregate(name, NOTHING, new Access(true));
        try {
            return item.length == 0 ? null : InstantiationUtil.deserializeObject(item, JobQueue.class.getClassLoader());
        } catch (ClassNotFoundException e) {
            throw new IOException("Cannot read a message of another subtask", e);
        }
    }

    /** Runs on the job manager. Items travel as bytes, because Flink's RPC cannot load a job's classes. */
    private record Access(boolean removes) implements AggregateFunction<byte[], Queue<byte[]>, byte[]> {
        @Override
        public Queue<byte[]> createAccumulator() {
            return new ArrayDeque<>();
        }

        @Override
        public Queue<byte[]> add(byte[] item, Queue<byte[]> queue) {
            if (!removes) {
                queue.add(item);
            }
            return queue;
        }

        @Override
        public byte[] getResult(Queue<byte[]> queue) {
            return removes && !queue.isEmpty() ? queue.remove() : NOTHING;
        }

        @Override
        public Queue<byte[]> merge(Queue<byte[]> first, Queue<byte[]> second) {
            first.addAll(second);
            return first;
        }
    }
}
