package io.flinklake.parquet.io;

import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A file that can be read at any offset, by one thread at a time. */
public interface ByteSource extends Closeable {
    /** The file's name, for messages. */
    String name();

    long length();

    /** Whether each read is a high-latency request. A remote source must support concurrent reads. */
    default boolean isRemote() {
        return false;
    }

    /**
     * The key under which the file's metadata is cached. It is equal only between sources with identical bytes, and
     * null if the source cannot guarantee that.
     */
    default @Nullable String version() {
        return null;
    }

    void readFully(long offset, byte[] into, int at, int length) throws IOException;
}
