package io.flinklake.keycache;

import java.io.IOException;

/** Steps through entries in the order of their hashes. */
abstract class EntryCursor {
    /** The array that holds the current entry. The caller may change the entry's file number in it. */
    byte[] bytes = {};

    int start;

    /** Moves to the next entry, and returns whether there is one. */
    abstract boolean next() throws IOException;
}
