package io.flinklake.io.threads;

import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.SystemConfigs;

/**
 * Takes the place of Iceberg's {@code ThreadPools} in the shaded jar: the build points Iceberg's references here. The
 * original registers shutdown hooks and keeps its threads for ever. Either would keep the class loader of every job that
 * brings this jar. These pools have no hooks, and their threads end when they are idle.
 */
public final class IcebergThreadPools {
    public static final int WORKER_THREAD_POOL_SIZE = SystemConfigs.WORKER_THREAD_POOL_SIZE.value();
    public static final int DELETE_WORKER_THREAD_POOL_SIZE = SystemConfigs.DELETE_WORKER_THREAD_POOL_SIZE.value();
    public static final int AUTH_REFRESH_THREAD_POOL_SIZE = SystemConfigs.AUTH_REFRESH_THREAD_POOL_SIZE.value();

    private static final long IDLE_SECONDS = 5;

    private static final ExecutorService WORKERS = newFixedThreadPool("iceberg-worker-pool", WORKER_THREAD_POOL_SIZE);
    private static final ExecutorService DELETERS =
            newFixedThreadPool("iceberg-delete-worker-pool", DELETE_WORKER_THREAD_POOL_SIZE);
    private static final ScheduledExecutorService AUTH_REFRESH =
            newScheduledPool("auth-session-refresh", AUTH_REFRESH_THREAD_POOL_SIZE);

    private IcebergThreadPools() {}

    public static ExecutorService getWorkerPool() {
        return WORKERS;
    }

    public static ExecutorService getDeleteWorkerPool() {
        return DELETERS;
    }

    public static ScheduledExecutorService authRefreshPool() {
        return AUTH_REFRESH;
    }

    public static ExecutorService newExitingWorkerPool(String name, int size) {
        return newFixedThreadPool(name, size);
    }

    public static ExecutorService newFixedThreadPool(String name, int size) {
        return endingWhenIdle(
                new ThreadPoolExecutor(size, size, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), daemons(name)));
    }

    public static ScheduledExecutorService newExitingScheduledPool(String name, int size, Duration unusedTimeout) {
        return newScheduledPool(name, size);
    }

    public static ScheduledExecutorService newScheduledPool(String name, int size) {
        ScheduledThreadPoolExecutor pool = new ScheduledThreadPoolExecutor(size, daemons(name));
        pool.setRemoveOnCancelPolicy(true);
        return endingWhenIdle(pool);
    }

    private static <P extends ThreadPoolExecutor> P endingWhenIdle(P pool) {
        pool.setKeepAliveTime(IDLE_SECONDS, TimeUnit.SECONDS);
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    private static ThreadFactory daemons(String name) {
        AtomicInteger count = new AtomicInteger();
        return work -> {
            Thread thread = new Thread(work, name + "-" + count.getAndIncrement());
            thread.setDaemon(true);
            // If this jar is in Flink's lib folder, the thread serves many jobs, and must keep none of them.
            thread.setContextClassLoader(IcebergThreadPools.class.getClassLoader());
            return thread;
        };
    }
}
