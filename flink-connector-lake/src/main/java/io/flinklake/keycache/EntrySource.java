package io.flinklake.keycache;

import java.io.IOException;

/** Reads data files for the cache, on the cache's background thread. */
public interface EntrySource extends AutoCloseable {
    /** Takes the rows of one file. */
    interface Sink {
        /** Adds a row. The cache may keep it without its payload. */
        void add(int hash, long position, byte[] payload, int start, int length) throws IOException;
    }

    /** Adds every row of a file that a lookup could ask for. Deleted rows count, as a rollback can revive them. */
    void read(String path, Sink sink) throws IOException;

    @Override
    void close();
}
