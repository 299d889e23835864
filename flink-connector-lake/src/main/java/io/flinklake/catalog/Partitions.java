package io.flinklake.catalog;

import io.flinklake.commit.batch.Truncation;
import io.flinklake.metastore.TableLocation;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.schema.DeclaredTable;
import io.flinklake.schema.FlinkTypes;
import io.flinklake.write.plan.WaterlineRules;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.plan.WriteRequest;
import java.math.BigDecimal;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.CatalogPartitionSpec;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Lists and drops the partitions of a table. A partition exists as long as it has a data file. */
record Partitions(String name, TableLocation location) {
    /** The partitions that have the given values. Times are in UTC, and a transform is named as in {@code $partitions}. */
    List<CatalogPartitionSpec> list(Map<String, String> wanted) {
        Table table = location.load();
        if (table.specs().values().stream().allMatch(PartitionSpec::isUnpartitioned)) {
            throw new ValidationException(
                    "Cannot list the partitions of table %s: it is not partitioned.".formatted(name));
        }
        return SnapshotScan.of(location, table, List.of()).entries(Filter.all()).values().stream()
                .map(entry -> values(table, entry))
                .filter(values -> !values.isEmpty() && values.entrySet().containsAll(wanted.entrySet()))
                .distinct()
                .sorted(Comparator.comparing(Map::toString))
                .map(CatalogPartitionSpec::new)
                .toList();
    }

    /** Removes the rows with the given values in some partition columns. Returns false if there are none. */
    boolean drop(Map<String, String> partition) {
        Table table = location.load();
        List<RowType.RowField> columns = new ArrayList<>();
        for (String column : partition.keySet()) {
            NestedField field = table.schema().asStruct().field(column);
            if (field == null
                    || table.spec().getFieldsBySourceId(field.fieldId()).stream()
                            .noneMatch(each -> each.transform().isIdentity())) {
                throw new ValidationException(
                        "Cannot drop a partition of table %s by '%s': that is no column of its PARTITIONED BY. Use DELETE, which also removes whole files."
                                .formatted(name, column));
            } else if (field.type().equals(Types.TimestampType.withZone())
                    || field.type().equals(Types.TimestampNanoType.withZone())) {
                throw new ValidationException(
                        "Cannot drop a partition of table %s by '%s': a catalog does not know the session's time zone. Use DELETE, which also removes whole files."
                                .formatted(name, column));
            }
            columns.add(new RowType.RowField(column, FlinkTypes.of(field).orElseThrow()));
        }
        WriteRequest request = new WriteRequest(
                new DeclaredTable(name, new RowType(false, columns), List.of(), List.of()),
                TableUtil.formatVersion(table),
                Optional.empty(),
                Map.of(),
                new WriteRequest.Insert(WriteRequest.Mode.APPEND, Map.of(), Set.of(), ZoneOffset.UTC),
                WaterlineRules.Request.DEFAULT,
                List.of());
        WritePlan plan = WritePlan.forRemoval(location, request, partition);
        boolean exists =
                columns.stream().noneMatch(column -> isRounded(column, partition)) && Truncation.removesAnything(plan);
        if (exists) {
            Truncation.run(plan);
        }
        return exists;
    }

    /** Whether a decimal has more digits than its column. An insert would round it, but no row has that value. */
    private static boolean isRounded(RowType.RowField column, Map<String, String> partition) {
        return column.getType() instanceof DecimalType type
                && new BigDecimal(partition.get(column.getName()))
                                .stripTrailingZeros()
                                .scale()
                        > type.getScale();
    }

    private static Map<String, @Nullable String> values(Table table, FileScanTask entry) {
        Map<String, @Nullable String> values = new LinkedHashMap<>();
        List<PartitionField> fields = entry.spec().fields();
        for (int i = 0; i < fields.size(); i++) {
            PartitionField field = fields.get(i);
            String column = table.schema().findColumnName(field.sourceId());
            if (!field.transform().isVoid()) {
                Object value = entry.file().partition().get(i, Object.class);
                values.put(
                        field.transform().isIdentity() && column != null ? column : field.name(),
                        value == null
                                ? null
                                : text(
                                        field,
                                        entry.spec()
                                                .partitionType()
                                                .fields()
                                                .get(i)
                                                .type(),
                                        value));
            }
        }
        return values;
    }

    @SuppressWarnings("unchecked") // A partition value has the class of its transform's result.
    private static String text(PartitionField field, Type type, Object value) {
        return ((Transform<?, Object>) field.transform()).toHumanString(type, value);
    }
}
