package io.flinklake.write.merge;

import io.flinklake.schema.BoundField;
import io.flinklake.schema.SchemaBinder;
import io.flinklake.write.FileLayout;
import io.flinklake.write.InputField;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.types.RowKind;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/**
 * The layout of a change file, in which a writer keeps its input until it is merged into the table. It is a Parquet file with
 * the table's columns and each change's kind. The changes of one key are neighbours, in the order in which they apply.
 */
public final class ChangeFormat {
    /** The folder of these files, below the table's. */
    public static final String FOLDER = "_lake/changes";

    /** Holds {@link RowKind#toByteValue}. */
    private static final NestedField KIND = NestedField.required(2147482635, "_lake_kind", Types.IntegerType.get());

    private static final Map<String, String> SETTINGS =
            Map.of(TableProperties.PARQUET_COMPRESSION, "snappy", TableProperties.DEFAULT_WRITE_METRICS_MODE, "none");

    private static final List<RowData> KINDS = IntStream.range(0, RowKind.values().length)
            .<RowData>mapToObj(GenericRowData::of)
            .toList();

    private ChangeFormat() {}

    /** The layout for rows that {@link #withKind} has made of a sink's input rows. */
    public static FileLayout layout(FileLayout input, int inputArity, List<Integer> keyIds) {
        List<InputField> fields = new ArrayList<>();
        for (InputField field : input.fields()) {
            NestedField stored = keyIds.contains(field.stored().fieldId())
                    ? field.stored()
                    : field.stored().asOptional();
            fields.add(new InputField(field.path(), stored, field.position(), field.declared(), field.children()));
        }
        NestedField kind = SchemaBinder.withUniqueName(
                KIND, fields.stream().map(InputField::path).toList());
        fields.add(new InputField(kind.name(), kind, inputArity, new IntType(), List.of()));
        return FileLayout.unsorted(fields, SETTINGS);
    }

    public static RowData withKind(RowData change) {
        return new JoinedRowData(change, KINDS.get(change.getRowKind().toByteValue()));
    }

    /** The column of kinds, under a name that none of the table's columns has. */
    public static BoundField kindIn(Schema table) {
        return BoundField.exact(SchemaBinder.withUniqueName(
                        KIND, table.columns().stream().map(NestedField::name).toList()))
                .orElseThrow();
    }
}
