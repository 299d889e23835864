package io.flinklake.commit.tombstone;

import io.flinklake.io.FileLocations;
import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.TombstoneFile;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.file.FileTask;
import io.flinklake.schema.BoundField;
import io.flinklake.write.FileLayout;
import io.flinklake.write.TableWriter;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** The columns of a tombstone file, which is a Parquet file sorted by the first of them. */
final class TombstoneFormat {
    static final int HASH_HIGH = 0;
    static final int HASH_LOW = 1;
    static final int MADE_AT = 2;

    /** The sequence number of the commit that added the tombstone; 0 in a file that is not committed yet. */
    static final int SEQUENCE_NUMBER = 3;

    /** The version of the delete, as a {@link RowKey#portable} key; empty for an expired key. */
    static final int VERSION = 4;

    private static final Schema SCHEMA = new Schema(
            NestedField.required(2147482630, "hash_high", Types.LongType.get()),
            NestedField.required(2147482631, "hash_low", Types.LongType.get()),
            NestedField.required(2147482632, "made_at", Types.LongType.get()),
            NestedField.required(2147482633, "sequence_number", Types.LongType.get()),
            NestedField.required(2147482634, "version", Types.BinaryType.get()));

    private static final List<BoundField> FIELDS = SCHEMA.columns().stream()
            .map(column -> BoundField.exact(column).orElseThrow())
            .toList();

    /** A lookup reads one page for each key, and a merge holds one row group of each file. */
    private static final Map<String, String> SETTINGS = Map.of(
            TableProperties.PARQUET_PAGE_ROW_LIMIT, "4096",
            TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, Integer.toString(2 << 20),
            TableProperties.WRITE_TARGET_FILE_SIZE_BYTES, Long.toString(1L << 40));

    private TombstoneFormat() {}

    static SnapshotScan scan(TableLocation location, Table table) {
        return SnapshotScan.of(location, table, FIELDS);
    }

    static FileTask task(TableLocation location, TombstoneFile file) {
        return FileTask.of(file.pathIn(location.path()), file.bytes(), file.rows());
    }

    /** A writer that puts all its rows into one file. */
    static TableWriter newWriter(TableLocation location) {
        FileLayout layout =
                new FileLayout(SCHEMA, FIELDS, Set.of(), PartitionSpec.unpartitioned(), SortOrder.unsorted(), SETTINGS);
        return new TableWriter(layout, location.io(), TombstoneFile.folderOf(location.path()));
    }

    static List<TombstoneFile> complete(TableWriter writer, long newestMillis, long ceiling) throws IOException {
        return writer.complete().stream()
                .map(file -> new TombstoneFile(
                        FileLocations.name(file.location()),
                        file.bytes(),
                        file.metrics().recordCount(),
                        newestMillis,
                        ceiling))
                .toList();
    }

    static long ceilingOf(List<TombstoneFile> files) {
        return files.stream()
                .map(TombstoneFile::ceiling)
                .max(Long::compareUnsigned)
                .orElse(0L);
    }
}
