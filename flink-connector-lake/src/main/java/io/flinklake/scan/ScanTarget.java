package io.flinklake.scan;

import io.flinklake.metastore.TableLocation;
import io.flinklake.parquet.column.Field;
import io.flinklake.parquet.convert.TimeOptions;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ZoneMap;
import io.flinklake.scan.file.FileTask;
import io.flinklake.scan.folder.FileGlob;
import io.flinklake.schema.DeclaredTable;
import java.io.Serializable;
import java.util.List;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.Table;

/** What a scan reads: one snapshot of an Iceberg table, or plain Parquet files, seen through a DDL. */
public sealed interface ScanTarget extends Serializable permits SnapshotScan, FolderScan {
    /** Opens what is at the location now, and rejects a DDL that does not match it. */
    static ScanTarget open(TableLocation location, DeclaredTable declared, TimeTravel travel, TimeOptions times) {
        return open(location, declared, travel, times, false);
    }

    /** Like the other {@code open}. If the scan would follow a folder of Parquet files, that may be empty as yet. */
    static ScanTarget open(
            TableLocation location, DeclaredTable declared, TimeTravel travel, TimeOptions times, boolean follows) {
        Table stored = location.loadIfIceberg().orElse(null);
        TableLocation.Contents contents = stored == null ? location.contents() : TableLocation.Contents.ICEBERG;
        boolean mayHoldFiles = contents == TableLocation.Contents.ABSENT
                ? FileGlob.hasWildcards(location.path())
                : contents == TableLocation.Contents.EMPTY && follows;
        return switch (mayHoldFiles ? TableLocation.Contents.PARQUET : contents) {
            case ICEBERG -> {
                if (times.isLocal()) {
                    throw new ValidationException(
                            "Invalid option 'parquet.utc-timezone' for %s: it is an Iceberg table, whose times are never stored in a local zone. Leave it out."
                                    .formatted(location));
                }
                yield SnapshotScan.open(location, stored == null ? location.load() : stored, declared, travel);
            }
            case PARQUET -> FolderScan.open(location, declared, travel, times, follows);
            case ABSENT ->
                throw new ValidationException("Cannot read " + location
                        + ": there is no such file or folder. Check 'path', or insert to create a table there.");
            case EMPTY ->
                throw new ValidationException(
                        "Cannot read " + location
                                + ": the folder holds no table and no Parquet file. Check 'path', or insert to create a table.");
        };
    }

    TableLocation location();

    default TimeOptions times() {
        return TimeOptions.AS_STORED;
    }

    /** The DDL's columns. */
    Field table();

    /** The columns as they are to be read from one file, whose partition values may supply some of them. */
    Field table(FileTask file);

    /** Every file that might hold a row which passes the filter. The others are counted as skipped. */
    List<FileTask> plan(Filter filter, ScanCounts counts);

    /** Statistics of some columns for the optimizer, from a bounded part of the metadata. */
    Sample sample(Filter filter, List<ColumnRef> columns);

    /**
     * Statistics for some or all of a table.
     *
     * @param zones the zone maps of groups of rows that might pass the filter
     * @param scale the estimated ratio of such rows in the whole table to those in the sample; 1 if it is complete
     */
    record Sample(List<ZoneMap> zones, double scale) {}
}
