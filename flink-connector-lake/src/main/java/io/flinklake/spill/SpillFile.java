package io.flinklake.spill;

import java.io.Closeable;
import java.io.EOFException;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ConfigurationUtils;

/** A temporary file on the local disk that is appended to and read at any offset. It is gone once it is closed. */
public final class SpillFile implements Closeable {
    private static final int PIECE_BYTES = 256 << 10;

    /** The folders of this process. They are static, because code that spills is often far from any Flink task. */
    private static volatile List<String> folders = List.of(System.getProperty("java.io.tmpdir"));

    private final FileChannel channel;
    private long length;

    public SpillFile() throws IOException {
        List<String> choice = folders;
        Path folder = Path.of(choice.get(ThreadLocalRandom.current().nextInt(choice.size())));
        this.channel = FileChannel.open(
                Files.createTempFile(Files.createDirectories(folder), "lake-", ".spill"),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE);
    }

    /** Puts later files into the folders that a task manager's {@code io.tmp.dirs} names. */
    public static void useFoldersOf(Configuration taskManager) {
        folders = List.of(ConfigurationUtils.parseTempDirectories(taskManager));
    }

    /** The free bytes of the fullest disk that a new file may go to. */
    public static long usableSpace() {
        return folders.stream()
                .mapToLong(folder -> new File(folder).getUsableSpace())
                .min()
                .orElse(0);
    }

    public long length() {
        return length;
    }

    /** Appends the remaining bytes of a buffer, and returns the offset at which they start. */
    public long append(ByteBuffer bytes) throws IOException {
        long start = length;
        while (bytes.hasRemaining()) {
            int written = channel.write(piece(bytes), length);
            bytes.position(bytes.position() + written);
            length += written;
        }
        return start;
    }

    /** Fills the remaining space of a buffer with the bytes from an offset. */
    public void read(long offset, ByteBuffer into) throws IOException {
        for (long at = offset; into.hasRemaining(); ) {
            int read = channel.read(piece(into), at);
            if (read < 0) {
                throw new EOFException("A temporary file ends at byte " + at);
            }
            into.position(into.position() + read);
            at += read;
        }
    }

    /**
     * Appends zeros, and maps them into memory. The operating system then decides which of them stay in RAM. The buffer
     * must not be used after {@link #close}.
     */
    public ByteBuffer map(int size) throws IOException {
        long start = length;
        // Writing the bytes reports a full disk as an exception. A first write through the mapping would crash.
        ByteBuffer zeros = ByteBuffer.allocate(Math.min(size, PIECE_BYTES));
        while (length < start + size) {
            append(zeros.clear().limit((int) Math.min(zeros.capacity(), start + size - length)));
        }
        return channel.map(FileChannel.MapMode.READ_WRITE, start, size);
    }

    @Override
    public void close() throws IOException {
        try (channel) {
            // A mapping would keep the disk space until it is garbage collected.
            if (channel.isOpen()) {
                channel.truncate(0);
            }
        }
    }

    /** Java copies a heap buffer through a direct one of the same size, and Flink's direct memory is small. */
    private static ByteBuffer piece(ByteBuffer bytes) {
        return bytes.slice(bytes.position(), Math.min(bytes.remaining(), PIECE_BYTES));
    }
}
