package io.flinklake.write;

import io.flinklake.schema.BoundField;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortField;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.transforms.Transforms;

/** How rows of one Flink type become data files: their columns, partitions, order and Parquet settings. */
public final class FileLayout implements Serializable {
    private static final long serialVersionUID = 1L;

    private final List<InputField> fields;
    private final PartitionSpec spec;
    private final SortOrder order;
    private final Map<String, String> properties;

    /**
     * Describes the files of one statement.
     *
     * @param schema the table's columns, and any metadata columns that the files are to hold
     * @param input the fields of the input rows, bound to that schema for writing
     * @param omittedIds the fields that take their write default even though the input rows have them
     */
    public FileLayout(
            Schema schema,
            List<BoundField> input,
            Set<Integer> omittedIds,
            PartitionSpec spec,
            SortOrder order,
            Map<String, String> properties) {
        this(InputField.of("", schema.columns(), input, omittedIds), spec, order, properties);
    }

    private FileLayout(List<InputField> fields, PartitionSpec spec, SortOrder order, Map<String, String> properties) {
        this.fields = fields;
        this.spec = spec;
        this.order = order;
        this.properties = Map.copyOf(properties);
    }

    public PartitionSpec spec() {
        return spec;
    }

    public SortOrder order() {
        return order;
    }

    public Map<String, String> properties() {
        return properties;
    }

    /** A key that is equal for the rows of one partition. */
    public RowKey newPartitionKey() {
        return new RowKey(partitionFields());
    }

    /** A key that orders rows as a {@link TableWriter} needs them: by partition, then by the sort order. */
    public RowKey newSortKey() {
        List<KeyField> keys = new ArrayList<>(partitionFields());
        for (SortField field : order.fields()) {
            if (!field.transform().isVoid()) {
                keys.add(new KeyField(
                        fields, field.sourceId(), field.transform(), field.direction(), field.nullOrder()));
            }
        }
        return new RowKey(keys);
    }

    /** A key made of the primitive fields with these ids, in ascending order. */
    public RowKey newKey(List<Integer> ids) {
        return new RowKey(ids.stream()
                .map(id -> KeyField.ascending(fields, id, Transforms.identity()))
                .toList());
    }

    /** Whether rows are equal in the sort order exactly when they are equal in these fields. */
    public boolean isSortedByJust(List<Integer> ids) {
        return order.fields().stream().allMatch(field -> field.transform().isIdentity())
                && order.fields().stream()
                        .map(SortField::sourceId)
                        .collect(Collectors.toSet())
                        .equals(Set.copyOf(ids));
    }

    /** The layout of unpartitioned, unsorted files that hold only these primitive fields of the same input rows. */
    public FileLayout ofJust(List<Integer> ids) {
        return unsorted(InputField.leadingTo(ids, fields), Map.of());
    }

    /** The layout of unpartitioned, unsorted files. */
    public static FileLayout unsorted(List<InputField> fields, Map<String, String> properties) {
        return new FileLayout(fields, PartitionSpec.unpartitioned(), SortOrder.unsorted(), properties);
    }

    /** The same layout for other rows, which may lack any field that the caller does not use. */
    public FileLayout over(List<InputField> otherFields) {
        return new FileLayout(otherFields, spec, order, properties);
    }

    /** The spec's partition fields without the dropped ones, which format version 1 keeps as void transforms. */
    public static List<PartitionField> liveFields(PartitionSpec spec) {
        return spec.fields().stream()
                .filter(field -> !field.transform().isVoid())
                .toList();
    }

    /** Validates the properties and transforms up front, throwing what a writer would otherwise throw later. */
    public void check() {
        fields.forEach(InputField::checkHasColumns);
        var unused = new ParquetSettings(this);
        newSortKey();
    }

    public List<InputField> fields() {
        return fields;
    }

    private List<KeyField> partitionFields() {
        return liveFields(spec).stream()
                .map(field -> KeyField.ascending(fields, field.sourceId(), field.transform()))
                .toList();
    }
}
