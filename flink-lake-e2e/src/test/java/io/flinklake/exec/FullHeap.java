package io.flinklake.exec;

/** Takes all the heap that operators share, so that each gets only its least and has to spill. */
public final class FullHeap implements AutoCloseable {
    private final HeapShare share = new HeapShare();

    public FullHeap() {
        share.allows(Runtime.getRuntime().maxMemory());
    }

    @Override
    public void close() {
        share.close();
    }
}
