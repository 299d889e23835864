package io.flinklake.catalog.system;

import static org.apache.iceberg.types.Types.NestedField.optional;

import io.flinklake.metastore.TableLocation;
import io.flinklake.table.TableIndexes;
import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.types.Types;

/** The rows of {@code $indexes}. */
final class IndexRows {
    static final Schema SCHEMA = new Schema(
            optional(1, "name", Types.StringType.get()),
            optional(2, "key_columns", Types.StringType.get()),
            optional(3, "included_columns", Types.StringType.get()),
            optional(4, "segment_count", Types.LongType.get()),
            optional(5, "covered_file_count", Types.LongType.get()),
            optional(6, "file_count", Types.LongType.get()),
            optional(7, "size_in_bytes", Types.LongType.get()));

    private IndexRows() {}

    static List<StructLike> of(TableLocation table) {
        return TableIndexes.list(table).stream().map(IndexRows::row).toList();
    }

    private static StructLike row(TableIndexes.Summary index) {
        List<Object> values = List.of(
                index.name(),
                index.key(),
                index.included(),
                index.segments(),
                index.coveredFiles(),
                index.files(),
                index.bytes());
        StructLike row = GenericRecord.create(SCHEMA);
        for (int i = 0; i < values.size(); i++) {
            row.set(i, values.get(i));
        }
        return row;
    }
}
