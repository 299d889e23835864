package io.flinklake.io;

import io.flinklake.io.store.S3Store;
import io.flinklake.io.store.StoreAccess;
import io.flinklake.io.store.StoreKind;
import java.io.IOException;
import java.io.InputStream;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.apache.iceberg.io.FileIO;

/** Publishes a file in S3 with a PUT that fails if the object exists. Its draft never leaves the heap. */
final class ConditionalPut implements AtomicPublisher {
    private final FileIO drafts = new InMemoryFileIO();
    private final StoreAccess access;
    private final String table;

    private ConditionalPut(StoreAccess access, String table) {
        this.access = access;
        this.table = table;
    }

    /** Refuses a store that does not enforce the condition. */
    static ConditionalPut in(StoreAccess access, String table) {
        if (access.kindOf(table) != StoreKind.S3) {
            throw refusal(table, "only S3 takes commits without a catalog");
        }
        if (!access.call("write to", table, store -> ((S3Store) store).enforcesConditions(table))) {
            throw refusal(table, "the store does not enforce If-None-Match on a PUT, so racing commits could be lost");
        }
        return new ConditionalPut(access, table);
    }

    @Override
    public FileIO drafts(FileIO io) {
        return drafts;
    }

    @Override
    public boolean publish(String draft, String target) throws IOException {
        try (InputStream in = drafts.newInputFile(draft).newStream()) {
            byte[] content = in.readAllBytes();
            return access.call("commit to", table, store -> ((S3Store) store).createIfAbsent(target, content));
        }
    }

    private static ValidationException refusal(String table, String reason) {
        return new ValidationException(
                "Cannot write to %s: %s. Write to the table through a catalog such as REST, JDBC or Hive."
                        .formatted(table, reason));
    }
}
