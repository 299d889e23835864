package io.flinklake.metastore;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.flinklake.io.FileStamp;
import io.flinklake.io.FlinkFileIO;
import io.flinklake.io.MetadataFolder;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.LakeInternals;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * Reads the metadata files of tables that are found by path, and caches the last one of each table for the whole
 * process. Idle streams then read nothing, and a sink's subtasks share one parse of each version.
 *
 * <p>The name of a version does not identify its contents, because a table can be deleted and created again. So a
 * cached file is used only while its length and modification time are unchanged.
 */
final class MetadataFiles {
    /** A file that is replaced within one tick of its file system's clock keeps its modification time. */
    private static final long COARSEST_TICK_NANOS = TimeUnit.SECONDS.toNanos(2);

    private static final long CACHED_BYTES = 32 << 20;

    /**
     * A parsed file.
     *
     * @param seenAt when its stamp was first seen, by {@link System#nanoTime}
     * @param settled whether its head was found unchanged a whole tick after that
     */
    private record Parsed(FileStamp stamp, TableMetadata metadata, long seenAt, boolean settled) {}

    private static final Cache<String, Parsed> BY_TABLE = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(CACHED_BYTES)
            .weigher((String table, Parsed file) -> (int) Math.min(file.stamp().length(), CACHED_BYTES))
            .expireAfterAccess(Duration.ofMinutes(10))
            .build();

    private final String table;
    private final FileIO io;

    /** The file that this instance read last. It is kept even if the shared cache evicts it. */
    private @Nullable Parsed last;

    MetadataFiles(String table, FileIO io) {
        this.table = table;
        this.io = io;
    }

    TableMetadata read(MetadataFolder.Version version) {
        String file = version.location();
        FileStamp stamp = version.listed() == null ? FileStamp.of(io, file) : FileStamp.of(file, version.listed());
        if (stamp == null) {
            throw new NotFoundException("Cannot read %s: it is missing", file);
        }
        try {
            return keep(
                    current(stamp, last != null && last.stamp().equals(stamp) ? last : BY_TABLE.getIfPresent(table)));
        } catch (IOException e) {
            throw FlinkFileIO.failure("read", file, e);
        }
    }

    /** Caches a file that this process has just committed, which spares it the parsing. */
    void remember(String file, TableMetadata written) {
        FileStamp stamp = FileStamp.of(io, file);
        if (stamp != null) {
            keep(new Parsed(stamp, LakeInternals.asStored(written, file), System.nanoTime(), false));
        }
    }

    private TableMetadata keep(Parsed parsed) {
        BY_TABLE.put(table, parsed);
        last = parsed;
        return parsed.metadata();
    }

    private Parsed current(FileStamp stamp, @Nullable Parsed known) throws IOException {
        long now = System.nanoTime();
        if (known != null && known.stamp().equals(stamp)) {
            if (known.settled() || stamp.tag() != null) {
                return known;
            }
            if (MetadataHead.read(io, stamp.file()).equals(MetadataHead.of(known.metadata()))) {
                return new Parsed(stamp, known.metadata(), known.seenAt(), now - known.seenAt() > COARSEST_TICK_NANOS);
            }
        }
        try {
            return new Parsed(stamp, TableMetadataParser.read(io, stamp.file()), now, false);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("Invalid table metadata in " + stamp.file() + ": " + e.getMessage(), e);
        }
    }
}
