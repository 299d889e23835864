package io.flinklake.commit.merge;

import static java.util.Objects.requireNonNull;

import io.flinklake.commit.tombstone.KeyHasher;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.schema.BoundField;
import io.flinklake.write.FileLayout;
import io.flinklake.write.merge.ChangeFormat;
import io.flinklake.write.merge.MergeEngine;
import io.flinklake.write.merge.MergeOptions;
import io.flinklake.write.merge.MergeRules;
import io.flinklake.write.merge.RowMerger;
import io.flinklake.write.plan.WritePlan;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;

/**
 * How to read, merge and write a table's rows under one schema and one set of merge options. It follows the table and not
 * the job's plan, so that a merged row keeps the columns that have been added since.
 */
final class MergeSchema {
    /** Equal for two states of a table exactly if one instance serves both. */
    final String id;

    final MergeRules rules;
    final List<Integer> keyIds;

    /** The positions of the key's columns in a row. */
    final List<Integer> keyColumns;

    final RowType rowType;
    final FileLayout layout;
    final SnapshotScan keys;

    /** Reads change files. A change's kind follows its columns. */
    final SnapshotScan changes;

    /** Reads as much of a stored row as the engine needs, with the key at {@link #storedKeyColumns}. */
    final SnapshotScan stored;

    final List<Integer> storedKeyColumns;

    MergeSchema(WritePlan plan, Table table) {
        Schema schema = table.schema();
        this.id = idOf(plan, table);
        this.keyIds = plan.validation().keyIds();
        this.rules = rulesOf(plan, table);
        List<BoundField> fields = schema.columns().stream()
                .flatMap(column -> BoundField.exact(column).stream())
                .toList();
        this.keyColumns = keyIds.stream()
                .map(fields.stream().map(field -> field.stored().fieldId()).toList()::indexOf)
                .toList();
        this.layout = new FileLayout(
                schema,
                fields,
                Set.of(),
                requireNonNull(table.specs().get(plan.layout().spec().specId())),
                plan.layout().order(),
                plan.layout().properties());
        this.keys = SnapshotScan.ofFields(plan.location(), table, keyIds);
        this.changes = SnapshotScan.of(
                plan.location(),
                table,
                Stream.concat(fields.stream(), Stream.of(ChangeFormat.kindIn(schema)))
                        .toList());
        SnapshotScan rows = SnapshotScan.of(plan.location(), table, fields);
        this.rowType = (RowType) rows.table().type();
        boolean needsOnlyKeys = rules.engine() == MergeEngine.FIRST_ROW;
        this.stored = needsOnlyKeys ? keys : rows;
        this.storedKeyColumns =
                needsOnlyKeys ? IntStream.range(0, keyIds.size()).boxed().toList() : keyColumns;
    }

    static String idOf(WritePlan plan, Table table) {
        return table.schema().schemaId() + " " + rulesOf(plan, table);
    }

    /** Creates the hasher for the tombstones of deleted keys. */
    KeyHasher newHasher() {
        return new KeyHasher(keys, keyIds, rules.sequence());
    }

    /** Creates a merger of changes that bring these fields. */
    RowMerger newMerger(WritePlan plan, Collection<Integer> suppliedIds) {
        Map<Integer, LogicalType> supplied = new HashMap<>();
        Stream.concat(layout.fields().stream(), plan.layout().fields().stream())
                .forEach(field -> supplied.put(field.stored().fieldId(), field.declared()));
        supplied.keySet().retainAll(suppliedIds);
        return RowMerger.of(new RowMerger.Target(plan.table(), rules, layout.fields(), keyIds), supplied);
    }

    private static MergeRules rulesOf(WritePlan plan, Table table) {
        return new MergeOptions(table.properties())
                .bind(plan.table(), table.schema(), plan.validation().keyIds());
    }
}
