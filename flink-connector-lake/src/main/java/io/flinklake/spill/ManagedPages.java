package io.flinklake.spill;

import java.util.List;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.runtime.memory.MemoryAllocationException;
import org.apache.flink.runtime.memory.MemoryManager;
import org.jspecify.annotations.Nullable;

/** An allowance of Flink's managed memory, for one thread. */
public final class ManagedPages {
    private final @Nullable MemoryManager manager;
    private int left;

    public ManagedPages(MemoryManager manager, long bytes) {
        this.manager = manager;
        this.left = Math.toIntExact(bytes / manager.getPageSize());
    }

    /** No allowance: whatever would go to managed memory goes to the disk. */
    public ManagedPages() {
        this.manager = null;
    }

    /** Pages for this many bytes, or null if there are not enough left. */
    @Nullable
    List<MemorySegment> take(int bytes) {
        int count = manager == null ? 0 : (bytes + manager.getPageSize() - 1) / manager.getPageSize();
        if (manager == null || count > left) {
            return null;
        }
        try {
            List<MemorySegment> pages = manager.allocatePages(this, count);
            left -= count;
            return pages;
        } catch (MemoryAllocationException e) {
            left = 0;
            return null;
        }
    }

    void giveBack(List<MemorySegment> pages) {
        if (manager != null && !manager.isShutdown()) {
            left += pages.size();
            manager.release(pages);
        }
    }
}
