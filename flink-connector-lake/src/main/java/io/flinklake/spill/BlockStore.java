package io.flinklake.spill;

import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.core.memory.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Keeps blocks of bytes off the heap: in managed memory while that lasts, and then in a temporary file. */
public final class BlockStore implements Closeable {
    private final ManagedPages allowance;
    private final List<MemorySegment> pages = new ArrayList<>();
    private long usedInPages;
    private @Nullable SpillFile file;

    /** Where a block is. */
    public record Block(boolean isInFile, long offset, int length) {}

    public BlockStore(ManagedPages allowance) {
        this.allowance = allowance;
    }

    /** Stores the remaining bytes of a buffer. */
    public Block add(ByteBuffer bytes) throws IOException {
        int length = bytes.remaining();
        long spare = pages.isEmpty() ? 0 : (long) pages.size() * pages.get(0).size() - usedInPages;
        List<MemorySegment> more = spare >= length ? List.of() : allowance.take((int) (length - spare));
        if (more == null) {
            file = file == null ? new SpillFile() : file;
            return new Block(true, file.append(bytes), length);
        }
        pages.addAll(more);
        Block block = new Block(false, usedInPages, length);
        copy(block, bytes, true);
        usedInPages += length;
        return block;
    }

    public ByteBuffer read(Block block) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(block.length());
        if (block.isInFile()) {
            requireNonNull(file).read(block.offset(), bytes);
        } else {
            copy(block, bytes, false);
        }
        return bytes.flip();
    }

    @Override
    public void close() throws IOException {
        allowance.giveBack(new ArrayList<>(pages));
        pages.clear();
        if (file != null) {
            file.close();
        }
    }

    private void copy(Block block, ByteBuffer bytes, boolean intoPages) {
        for (long at = block.offset(); bytes.hasRemaining(); ) {
            int pageSize = pages.get(0).size();
            MemorySegment page = pages.get((int) (at / pageSize));
            int offset = (int) (at % pageSize);
            int length = Math.min(bytes.remaining(), pageSize - offset);
            if (intoPages) {
                page.put(offset, bytes, length);
            } else {
                page.get(offset, bytes, length);
            }
            at += length;
        }
    }
}
