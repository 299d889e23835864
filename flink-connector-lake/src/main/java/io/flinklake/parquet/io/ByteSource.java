package io.flinklake.parquet.io;

import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A file that can be read at any offset, by one thread at a time. */
public interface ByteSource extends Closeable {
    /** The file's name, for messages. */
    String name();

    long length();

    /** Whether each read is a request with a long wait. If so, several threads must be able to read at once. */
    default boolean isRemote() {
        return false;
    }

    /**
     * A text that is equal only between sources with the very same bytes, and under which their metadata is cached.
     * Null if nothing proves that.
     */
    default @Nullable String version() {
        return null;
    }

    void readFully(long offset, byte[] into, int at, int length) throws IOException;
}
