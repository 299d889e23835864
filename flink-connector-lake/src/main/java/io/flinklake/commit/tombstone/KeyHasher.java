package io.flinklake.commit.tombstone;

import io.flinklake.scan.SnapshotScan;
import io.flinklake.write.InputField;
import io.flinklake.write.RowKey;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.List;
import org.apache.flink.table.data.RowData;

/**
 * Hashes primary keys for tombstones, which hold no key so that they need not be erased. The hash is the first 128 bits of
 * a SHA-256, so two keys do not collide in practice. Not thread-safe.
 */
public final class KeyHasher {
    /**
     * A key's hash.
     *
     * @param prefix the first eight bytes of the key itself, which are not stored with the hash
     */
    public record Hash(long high, long low, long prefix) {}

    private final RowKey key;
    private final byte[] salt;
    private final MessageDigest digest;

    /**
     * Creates a hasher for the rows of a scan of the key columns. The field ids go into each hash, so tombstones cease to
     * match when the table gets another key or other version columns.
     */
    public KeyHasher(SnapshotScan keys, List<Integer> keyIds, List<Integer> versionIds) {
        this.key = RowKey.portable(InputField.ofScan(keys, keyIds), keyIds);
        this.salt = (keyIds + "" + versionIds).getBytes(StandardCharsets.UTF_8);
        try {
            this.digest = MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every JDK has SHA-256", e);
        }
    }

    public Hash hash(RowData keyRow) {
        long prefix = prefix(keyRow);
        digest.update(salt);
        digest.update(key.bytes(), 0, key.length());
        ByteBuffer hash = ByteBuffer.wrap(digest.digest());
        return new Hash(hash.getLong(), hash.getLong(), prefix);
    }

    long prefix(RowData keyRow) {
        key.set(keyRow);
        long prefix = 0;
        // The byte at 0 only says that the key is not NULL.
        for (int i = 1; i <= Long.BYTES; i++) {
            prefix = (prefix << Byte.SIZE) | (i < key.length() ? Byte.toUnsignedInt(key.bytes()[i]) : 0);
        }
        return prefix;
    }
}
