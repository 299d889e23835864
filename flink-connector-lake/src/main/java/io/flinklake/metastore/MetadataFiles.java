package io.flinklake.metastore;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.flinklake.io.FlinkFileIO;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;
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

    private record Stamp(String file, long length, long modified) {}

    /**
     * A parsed file.
     *
     * @param seenAt when its stamp was first seen, by {@link System#nanoTime}
     * @param settled whether its head was found unchanged a whole tick after that
     */
    private record Parsed(Stamp stamp, TableMetadata metadata, long seenAt, boolean settled) {}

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

    TableMetadata read(String file) {
        try {
            Path path = new Path(file);
            FileStatus status = path.getFileSystem().getFileStatus(path);
            Stamp stamp = new Stamp(file, status.getLen(), status.getModificationTime());
            Parsed known = last != null && last.stamp().equals(stamp) ? last : BY_TABLE.getIfPresent(table);
            Parsed parsed = current(stamp, known);
            BY_TABLE.put(table, parsed);
            last = parsed;
            return parsed.metadata();
        } catch (FileNotFoundException e) {
            throw new NotFoundException(e, "Cannot read %s: it is missing", file);
        } catch (IOException e) {
            throw FlinkFileIO.failure("read", file, e);
        }
    }

    private Parsed current(Stamp stamp, @Nullable Parsed known) throws IOException {
        long now = System.nanoTime();
        if (known != null && known.stamp().equals(stamp)) {
            if (known.settled()) {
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
