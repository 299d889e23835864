package io.flinklake.parquet;

import java.io.Closeable;
import java.io.IOException;

/** A file that can be read at any offset, by one thread at a time. */
public interface ByteSource extends Closeable {
    /** The file's name, for messages. */
    String name();

    long length();

    void readFully(long offset, byte[] into, int at, int length) throws IOException;
}
