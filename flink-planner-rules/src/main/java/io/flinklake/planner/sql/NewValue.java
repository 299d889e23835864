package io.flinklake.planner.sql;

import static java.util.Objects.requireNonNull;

import io.flinklake.planner.sql.ChangeStatement.Match;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * The new value of a column or a field, in terms of the items of a {@link ChangeSelect}.
 *
 * @param item the position of the value, or of the column's old value if only fields are set. It is null for a bare NULL, and for
 *     a row inside such a column
 * @param fields the fields that are set, by their positions; empty if the value is set as a whole
 */
record NewValue(RowType.RowField target, @Nullable Integer item, Map<Integer, NewValue> fields) {
    /** Adds the expressions that a column's new value needs to the SELECT. */
    static NewValue add(ChangeSelect select, RowType.RowField column, ResolvedClause.Value value, Match match) {
        NewValue added = addField(select, column, value, match);
        return added.fields.isEmpty()
                ? added
                : new NewValue(column, select.addOldValue(column.getName()), added.fields);
    }

    /** The values that are set as a whole. */
    Stream<NewValue> leaves() {
        return fields.isEmpty() ? Stream.of(this) : fields.values().stream().flatMap(NewValue::leaves);
    }

    /** Builds the checked value. A NULL row in which a field is set becomes a row whose other fields are NULL. */
    RexNode build(ChangeSelect.Converted select, @Nullable RexNode old) {
        RexBuilder builder = select.project().getCluster().getRexBuilder();
        AssignmentExpression assignment =
                new AssignmentExpression(select.project().getCluster(), target);
        if (fields.isEmpty()) {
            return item == null ? builder.makeNullLiteral(assignment.type()) : assignment.of(select.item(item));
        }
        RexNode row = item == null
                ? requireNonNull(old)
                : builder.makeAbstractCast(assignment.type(), select.item(item), false);
        List<RexNode> values = new ArrayList<>();
        for (int i = 0; i < target.getType().getChildren().size(); i++) {
            RexNode kept = builder.makeFieldAccess(row, i);
            NewValue set = fields.get(i);
            values.add(set == null ? kept : set.build(select, kept));
        }
        return builder.makeCall(assignment.type(), SqlStdOperatorTable.ROW, values);
    }

    private static NewValue addField(
            ChangeSelect select, RowType.RowField target, ResolvedClause.Value value, Match match) {
        if (!(value instanceof ResolvedClause.Fields nested)) {
            return new NewValue(target, select.addValue(value, match), Map.of());
        }
        Map<Integer, NewValue> fields = new TreeMap<>();
        nested.values().forEach((position, each) -> {
            RowType.RowField field = ((RowType) target.getType()).getFields().get(position);
            fields.put(
                    position,
                    addField(
                            select,
                            new RowType.RowField(target.getName() + "." + field.getName(), field.getType()),
                            each,
                            match));
        });
        return new NewValue(target, null, fields);
    }
}
