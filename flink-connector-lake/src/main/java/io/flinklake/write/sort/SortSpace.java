package io.flinklake.write.sort;

import io.flinklake.spill.SpillFile;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.core.memory.ManagedMemoryUseCase;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.memory.MemoryManager;

/** Where a task sorts: in its share of Flink's managed memory, and on its task manager's disks. */
public record SortSpace(Environment task, long managedBytes) {
    /** The managed memory weight that Flink's own batch sorts, joins and aggregates have by default. */
    private static final int BATCH_WEIGHT = 128;

    /**
     * The managed memory weight of Flink's streaming window operators. Ours is no higher, because those operators fail
     * to start if they get 1 MiB or less.
     */
    private static final int STREAMING_WEIGHT = 1;

    private static final long LEAST_MANAGED_BYTES = 1 << 20;
    /**
     * The off-heap memory that a sort allocates for itself, while it runs, if its task has almost no managed memory.
     */
    private static final long OWN_BYTES = 8 << 20;

    public SortSpace {
        SpillFile.useFoldersOf(task.getTaskManagerInfo().getConfiguration());
    }

    public static void reserveFor(Transformation<?> operator) {
        operator.declareManagedMemoryUseCaseAtOperatorScope(ManagedMemoryUseCase.OPERATOR, BATCH_WEIGHT);
    }

    public static void reserveForStreaming(Transformation<?> operator) {
        operator.declareManagedMemoryUseCaseAtOperatorScope(ManagedMemoryUseCase.OPERATOR, STREAMING_WEIGHT);
    }

    public SortSpace dividedBy(int sorts) {
        return new SortSpace(task, managedBytes / sorts);
    }

    long bytes() {
        return isManaged() ? managedBytes : OWN_BYTES;
    }

    MemoryManager memory() {
        return isManaged() ? task.getMemoryManager() : MemoryManager.create(OWN_BYTES, MemoryManager.DEFAULT_PAGE_SIZE);
    }

    private boolean isManaged() {
        return managedBytes >= LEAST_MANAGED_BYTES;
    }
}
