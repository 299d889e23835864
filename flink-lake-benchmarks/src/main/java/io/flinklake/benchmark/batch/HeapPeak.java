package io.flinklake.benchmark.batch;

import com.sun.management.GarbageCollectionNotificationInfo;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import javax.management.Notification;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;

/** Tracks the peak heap usage after a collection. Uncollected old garbage counts too, so it is an upper bound. */
final class HeapPeak {
    private final AtomicLong bytes = new AtomicLong();
    private final List<String> pools = ManagementFactory.getMemoryPoolMXBeans().stream()
            .filter(pool -> pool.getType() == MemoryType.HEAP)
            .map(MemoryPoolMXBean::getName)
            .toList();

    /** Watches from now until the JVM ends. */
    HeapPeak() {
        ManagementFactory.getGarbageCollectorMXBeans()
                .forEach(collector -> ((NotificationEmitter) collector)
                        .addNotificationListener((collection, unused) -> note(collection), null, null));
    }

    double megabytes() {
        return bytes.get() / 1e6;
    }

    private void note(Notification collection) {
        long used =
                GarbageCollectionNotificationInfo.from((CompositeData) collection.getUserData())
                        .getGcInfo()
                        .getMemoryUsageAfterGc()
                        .entrySet()
                        .stream()
                        .filter(pool -> pools.contains(pool.getKey()))
                        .mapToLong(pool -> pool.getValue().getUsed())
                        .sum();
        bytes.accumulateAndGet(used, Math::max);
    }
}
