package io.flinklake.index;

import io.flinklake.metastore.TableLocation;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.schema.BoundField;
import io.flinklake.schema.SchemaBinder;
import io.flinklake.write.FileLayout;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.NullOrder;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortDirection;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/**
 * The columns of a segment: the indexed columns, with the table's field ids and stored types, followed by each row's
 * file ordinal and position.
 */
final class SegmentLayout {
    /** The two extra columns have field ids below those that Iceberg reserves, and far above those of any table. */
    static final NestedField FILE =
            NestedField.required(Integer.MAX_VALUE - 1001, "_lake_file", Types.IntegerType.get());

    static final NestedField POSITION =
            NestedField.required(Integer.MAX_VALUE - 1002, "_lake_pos", Types.LongType.get());

    /**
     * Dictionaries and row groups are kept small. A lookup reads one page of each column, but also needs that column's
     * dictionary and the row group's page index.
     */
    private static final Map<String, String> SETTINGS = Map.of(
            TableProperties.WRITE_TARGET_FILE_SIZE_BYTES,
            Long.toString(Long.MAX_VALUE),
            TableProperties.DEFAULT_WRITE_METRICS_MODE,
            "none",
            TableProperties.PARQUET_DICT_SIZE_BYTES,
            "16384",
            "write.parquet.row-group-row-limit",
            "524288",
            "write.parquet.page-version",
            "v2");

    private SegmentLayout() {}

    /** The table's fields as a segment holds them. */
    static List<BoundField> exact(SnapshotScan table, List<Integer> fieldIds) {
        return fieldIds.stream()
                .map(id -> BoundField.exact(table.storedField(id)).orElseThrow())
                .toList();
    }

    static SnapshotScan columnsOf(TableLocation location, Table state, List<Integer> fieldIds) {
        return SnapshotScan.of(location, state, exact(SnapshotScan.of(location, state, List.of()), fieldIds));
    }

    static List<BoundField> withPlace(List<BoundField> columns) {
        return Stream.concat(
                        columns.stream(),
                        Stream.of(FILE, POSITION)
                                .map(field -> SchemaBinder.withUniqueName(
                                        field,
                                        columns.stream().map(BoundField::name).toList()))
                                .map(field -> BoundField.exact(field).orElseThrow()))
                .toList();
    }

    /**
     * Returns the layout of a segment's Parquet file.
     *
     * @param columns the segment's columns, starting with the key columns
     */
    static FileLayout of(List<BoundField> columns, List<IndexDefinition.KeyColumn> key) {
        Schema schema = new Schema(columns.stream()
                .map(column -> NestedField.optional(
                        column.stored().fieldId(),
                        column.name(),
                        column.stored().type()))
                .toList());
        SortOrder.Builder order = SortOrder.builderFor(schema);
        for (IndexDefinition.KeyColumn column : key) {
            order.sortBy(
                    schema.findColumnName(column.fieldId()),
                    column.descending() ? SortDirection.DESC : SortDirection.ASC,
                    column.descending() ? NullOrder.NULLS_LAST : NullOrder.NULLS_FIRST);
        }
        return new FileLayout(schema, columns, Set.of(), PartitionSpec.unpartitioned(), order.build(), SETTINGS);
    }
}
