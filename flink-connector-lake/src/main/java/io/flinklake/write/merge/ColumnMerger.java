package io.flinklake.write.merge;

import static java.util.Objects.requireNonNull;

import io.flinklake.write.InputField;
import io.flinklake.write.RowKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** The engines {@code partial-update} and {@code aggregation}, which merge each column by itself. */
final class ColumnMerger extends RowMerger {
    private static final int NO_GROUP = -1;

    /** How a change's version compares with the stored one of a sequence group. */
    private enum Age {
        /** The change has no version, and leaves the group alone. */
        UNVERSIONED,
        OLDER,
        NEWER,
        /** The group has no stored version yet. */
        FIRST
    }

    private record Group(RowKey version, List<Integer> positions) {}

    /**
     * One column.
     *
     * @param supplied its type in the writer's DDL; null for a column of the key, and for one that the changes leave out
     * @param retracts whether a retraction reaches the column
     */
    private record Column(
            InputField field,
            RowData.FieldGetter getter,
            @Nullable LogicalType supplied,
            AggregateFunction function,
            int group,
            boolean isVersion,
            boolean retracts) {}

    private final List<Group> groups = new ArrayList<>();
    private final List<Column> columns = new ArrayList<>();
    private final Age[] ages;

    ColumnMerger(Target target, Map<Integer, LogicalType> supplied) {
        super(target);
        List<Integer> ids =
                target.fields().stream().map(field -> field.stored().fieldId()).toList();
        List<MergeRules.SequenceGroup> versioned = rules.sequence().isEmpty()
                ? rules.groups()
                : List.of(new MergeRules.SequenceGroup(rules.sequence(), ids));
        for (MergeRules.SequenceGroup group : versioned) {
            groups.add(new Group(
                    RowKey.portable(target.fields(), group.version()),
                    group.version().stream().map(ids::indexOf).toList()));
        }
        for (InputField field : target.fields()) {
            int id = field.stored().fieldId();
            int group = IntStream.range(0, versioned.size())
                    .filter(i -> versioned.get(i).version().contains(id)
                            || versioned.get(i).members().contains(id))
                    .findFirst()
                    .orElse(NO_GROUP);
            boolean changesWithGroup = group != NO_GROUP && rules.sequence().isEmpty();
            columns.add(new Column(
                    field,
                    RowData.createFieldGetter(field.declared(), field.position()),
                    target.keyIds().contains(id) ? null : supplied.get(id),
                    rules.functions()
                            .getOrDefault(
                                    id,
                                    changesWithGroup
                                            ? AggregateFunction.LAST_VALUE
                                            : AggregateFunction.LAST_NON_NULL_VALUE),
                    group,
                    group != NO_GROUP && versioned.get(group).version().contains(id),
                    rules.engine() == MergeEngine.AGGREGATION
                            || changesWithGroup
                            || rules.functions().containsKey(id)));
        }
        this.ages = new Age[groups.size()];
    }

    @Override
    public KeyState merge(KeyState state, RowData change, RowKind kind) {
        if (rules.engine() == MergeEngine.PARTIAL_UPDATE && rules.functions().isEmpty()) {
            if (kind == RowKind.UPDATE_BEFORE) {
                return state;
            } else if (kind == RowKind.DELETE && rules.groups().isEmpty()) {
                throw refusal(
                        change,
                        "it is a delete, and under 'partial-update' other writers may own the row's other columns. Set 'ignore-delete' = 'true', or put this writer's columns into a sequence group, which a delete sets to NULL");
            }
        }
        RowData row = state.row();
        for (int i = 0; i < ages.length; i++) {
            ages[i] = age(groups.get(i), row, change);
        }
        GenericRowData merged = new GenericRowData(columns.size());
        for (Column column : columns) {
            Object stored = row == null ? null : column.getter().getFieldOrNull(row);
            Object given = row != null && column.supplied() == null
                    ? stored
                    : column.getter().getFieldOrNull(change);
            try {
                merged.setField(
                        column.field().position(),
                        column.supplied() == null
                                ? given
                                : checkRange(
                                        column,
                                        value(column, stored, given, row == null, isRetraction(kind) ? change : null)));
            } catch (ArithmeticException e) {
                throw refusal(
                        change,
                        "the sum in column '%s' overflows its type %s. Correct the stored row with UPDATE, or widen the column with ALTER TABLE. If that adds a cast to a stream, Flink cannot restore it: run it as an INSERT OVERWRITE"
                                .formatted(
                                        column.field().path(),
                                        requireNonNull(column.supplied()).asSummaryString()));
            }
        }
        return KeyState.of(merged);
    }

    /** The column's new value. {@code retraction} is the change if it takes its values back, and otherwise null. */
    private @Nullable Object value(
            Column column,
            @Nullable Object stored,
            @Nullable Object given,
            boolean isNewRow,
            @Nullable RowData retraction) {
        Age age = column.group() != NO_GROUP ? ages[column.group()] : isNewRow ? Age.FIRST : Age.NEWER;
        if (age == Age.UNVERSIONED) {
            return stored;
        } else if (column.isVersion()) {
            return age == Age.OLDER ? stored : given;
        } else if (retraction != null) {
            Object left = column.retracts() ? retract(column, stored, given, age, retraction) : stored;
            // A NOT NULL column has nothing to fall back to.
            return left == null && column.field().stored().isRequired() ? (stored != null ? stored : given) : left;
        } else if (age == Age.FIRST && stored == null) {
            return given;
        }
        return age == Age.OLDER
                ? column.function().add(given, stored)
                : column.function().add(stored, given);
    }

    private @Nullable Object retract(
            Column column, @Nullable Object stored, @Nullable Object given, Age age, RowData change) {
        if (given == null && column.function() != AggregateFunction.LAST_VALUE) {
            return stored;
        }
        return switch (column.function()) {
            case SUM -> AggregateFunction.subtract(stored, requireNonNull(given));
            case LAST_VALUE, LAST_NON_NULL_VALUE -> age == Age.OLDER ? stored : null;
            case MIN, MAX, FIRST_VALUE, FIRST_NON_NULL_VALUE, BOOL_AND, BOOL_OR ->
                throw refusal(
                        change,
                        "it retracts a value of column '%s', which '%s' cannot take back. Write a query that only inserts, or set 'ignore-delete' = 'true'"
                                .formatted(column.field().path(), column.function()));
        };
    }

    /** Iceberg stores TINYINT and SMALLINT as an int, but a DDL could not read a sum that needs one. */
    private static @Nullable Object checkRange(Column column, @Nullable Object value) {
        if (column.function() == AggregateFunction.SUM && value instanceof Number sum) {
            LogicalTypeRoot type = requireNonNull(column.supplied()).getTypeRoot();
            if ((type == LogicalTypeRoot.TINYINT && sum.longValue() != sum.byteValue())
                    || (type == LogicalTypeRoot.SMALLINT && sum.longValue() != sum.shortValue())) {
                throw new ArithmeticException();
            }
        }
        return value;
    }

    private static Age age(Group group, @Nullable RowData row, RowData change) {
        if (isNull(group, change)) {
            return Age.UNVERSIONED;
        } else if (row == null || isNull(group, row)) {
            return Age.FIRST;
        }
        return compare(group.version(), change, versionOf(group.version(), row)) < 0 ? Age.OLDER : Age.NEWER;
    }

    private static boolean isNull(Group group, RowData row) {
        for (int position : group.positions()) {
            if (!row.isNullAt(position)) {
                return false;
            }
        }
        return true;
    }
}
