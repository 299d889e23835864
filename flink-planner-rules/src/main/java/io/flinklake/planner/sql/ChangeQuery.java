package io.flinklake.planner.sql;

import static org.apache.calcite.sql.fun.SqlStdOperatorTable.IS_NOT_NULL;
import static org.apache.calcite.sql.fun.SqlStdOperatorTable.IS_NULL;

import io.flinklake.planner.sql.ChangeStatement.Match;
import io.flinklake.sink.rowlevel.ChangeRows;
import io.flinklake.table.ChangeSink;
import io.flinklake.value.SortableValues;
import io.flinklake.write.rowlevel.ChangeRequest;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeFactory;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeCasts;
import org.jspecify.annotations.Nullable;

/**
 * Builds the query that yields the changes of a DELETE, UPDATE or MERGE, for Flink to optimize like any other.
 *
 * <pre>
 * SELECT CASE WHEN matched THEN CASE WHEN condition THEN ROW(new values, 0) ... END WHEN ... END, file, position
 * FROM source LEFT JOIN target ON ...
 * </pre>
 *
 * One CASE picks the clause and computes its values, so no condition is evaluated twice, and no unused
 * value is computed.
 */
final class ChangeQuery {
    /**
     * The positions of a clause's condition and values in the select list of the {@link ChangeSelect}.
     *
     * @param values keyed by the column's position in the target
     */
    private record Items(@Nullable Integer condition, Map<Integer, NewValue> values) {}

    private final StatementText script;
    private final ChangeStatement statement;
    private final RowType columns;
    private final List<String> sourceColumns;
    private final List<ResolvedClause> clauses;
    private final List<Items> items;
    private final ChangeSelect.Converted select;
    private final RexBuilder builder;

    /** The positions of the target columns that at least one clause assigns. */
    private final List<Integer> assigned;

    private final List<JoinColumns> joinColumns;

    ChangeQuery(StatementText script, ChangeStatement statement, RowType columns, ChangeSelect parts) {
        this.script = script;
        this.statement = statement;
        this.columns = columns;
        this.sourceColumns = parts.sourceColumns();
        this.clauses = statement.clauses().stream()
                .map(clause -> ResolvedClause.of(
                        clause, statement.target().alias().value(), columns, parts.sourceColumns(), script))
                .toList();
        this.items =
                clauses.stream().map(clause -> addTo(parts, clause, columns)).toList();
        this.select = parts.convert();
        this.builder = select.project().getCluster().getRexBuilder();
        this.assigned = clauses.stream()
                .flatMap(clause -> clause.values().keySet().stream())
                .distinct()
                .sorted()
                .toList();
        this.joinColumns = select.joinColumns().stream()
                .filter(pair -> !statement.has(Match.NOT_MATCHED_BY_SOURCE)
                        && parts.sourceColumns().contains(pair.source())
                        && columns.getFieldNames().contains(pair.target())
                        && SortableValues.isSupported(columns.getTypeAt(columns.getFieldIndex(pair.target()))))
                .toList();
    }

    private static Items addTo(ChangeSelect parts, ResolvedClause resolved, RowType columns) {
        ChangeStatement.Clause clause = resolved.clause();
        Integer condition =
                clause.condition().isEmpty() ? null : parts.addCondition(clause.condition(), clause.match());
        Map<Integer, NewValue> values = new HashMap<>();
        resolved.values()
                .forEach((column, value) -> values.put(
                        column, NewValue.add(parts, columns.getFields().get(column), value, clause.match())));

        return new Items(condition, values);
    }

    ChangeSink.Spec spec() {
        List<ChangeRequest.Action> actions = clauses.stream()
                .map(clause -> new ChangeRequest.Action(
                        clause.clause().action(),
                        clause.values().keySet().stream().map(assigned::indexOf).collect(Collectors.toSet())))
                .toList();
        RowType values =
                new RowType(assigned.stream().map(columns.getFields()::get).toList());
        return new ChangeSink.Spec(
                new ChangeRequest(statement.kind(), values, actions),
                ChangeRows.Form.NESTED,
                joinColumns.stream()
                        .map(pair -> columns.getFieldIndex(pair.target()))
                        .toList());
    }

    RelNode tree() {
        List<RexNode> values = new ArrayList<>(List.of(
                statement.source().isEmpty() ? row(0) : byMatch(),
                select.item(ChangeSelect.FILE),
                select.item(ChangeSelect.POSITION)));
        List<String> names =
                new ArrayList<>(List.of("$lake_change", ChangeSink.FILE.getName(), ChangeSink.POSITION.getName()));
        for (int i = 0; i < joinColumns.size(); i++) {
            values.add(select.sourceValues()
                    .get(sourceColumns.indexOf(joinColumns.get(i).source())));
            names.add("$lake_key" + i);
        }
        Project project = select.project();
        RelDataType type = RexUtil.createStructType(builder.getTypeFactory(), values, names, null);
        Map<Integer, AssignmentExpression> origins = new HashMap<>();
        items.stream()
                .flatMap(clause -> clause.values().values().stream())
                .flatMap(NewValue::leaves)
                .forEach(value -> {
                    if (value.item() != null) {
                        ValueOrigins.addInputs(select.item(value.item()), assignment(value.target()), origins);
                    }
                });

        return project.copy(project.getTraitSet(), ValueOrigins.checked(project.getInput(), origins), values, type);
    }

    private RexNode byMatch() {
        List<RexNode> cases = new ArrayList<>();
        for (Match match : Match.values()) {
            if (statement.has(match)) {
                cases.add(isMatch(match));
                cases.add(byClause(match));
            }
        }
        return choice(cases, builder.makeNullLiteral(rowType()));
    }

    private RexNode isMatch(Match match) {
        RexNode position = select.item(ChangeSelect.POSITION);
        if (match == Match.NOT_MATCHED) {
            return builder.makeCall(IS_NULL, position);
        }
        RexNode hasTarget = builder.makeCall(IS_NOT_NULL, position);
        if (!statement.has(Match.NOT_MATCHED_BY_SOURCE)) {
            return hasTarget;
        }
        RexNode present = select.sourceValues().get(select.sourceValues().size() - 1);
        return builder.makeCall(
                SqlStdOperatorTable.AND,
                hasTarget,
                builder.makeCall(match == Match.MATCHED ? IS_NOT_NULL : IS_NULL, present));
    }

    private RexNode byClause(Match match) {
        List<RexNode> cases = new ArrayList<>();
        for (int i = 0; i < clauses.size(); i++) {
            if (clauses.get(i).clause().match() == match) {
                Integer condition = items.get(i).condition();
                cases.add(condition == null ? builder.makeLiteral(true) : select.item(condition));
                cases.add(row(i));
            }
        }
        return choice(cases, match == Match.MATCHED ? row(ChangeRows.KEEP) : builder.makeNullLiteral(rowType()));
    }

    private RexNode choice(List<RexNode> cases, RexNode otherwise) {
        cases.add(otherwise);
        return builder.makeCall(rowType(), SqlStdOperatorTable.CASE, cases);
    }

    private RexNode row(int action) {
        List<RexNode> fields = new ArrayList<>();
        for (int column : assigned) {
            NewValue value = action == ChangeRows.KEEP
                    ? null
                    : items.get(action).values().get(column);
            if (value == null) {
                fields.add(builder.makeNullLiteral(
                        assignment(columns.getFields().get(column)).type()));
            } else {
                value.leaves()
                        .forEach(leaf -> checkType(leaf, clauses.get(action).clause()));
                fields.add(value.build(select, null));
            }
        }
        fields.add(builder.makeExactLiteral(BigDecimal.valueOf(action)));
        return builder.makeCall(rowType(), SqlStdOperatorTable.ROW, fields);
    }

    private RelDataType rowType() {
        RelDataTypeFactory types = builder.getTypeFactory();
        RelDataTypeFactory.Builder row = types.builder();
        assigned.forEach(column -> row.add(
                "f" + column, assignment(columns.getFields().get(column)).type()));
        return types.createTypeWithNullability(
                row.add("action", SqlTypeName.INTEGER).build(), true);
    }

    private AssignmentExpression assignment(RowType.RowField target) {
        return new AssignmentExpression(select.project().getCluster(), target);
    }

    /** Checks that a value can be implicitly cast to its column's type, as INSERT requires. */
    private void checkType(NewValue value, ChangeStatement.Clause clause) {
        if (value.item() == null) {
            return;
        }
        LogicalType given =
                FlinkTypeFactory.toLogicalType(select.item(value.item()).getType());
        LogicalType wanted =
                FlinkTypeFactory.toLogicalType(assignment(value.target()).type());

        if (!LogicalTypeCasts.supportsImplicitCast(given, wanted)) {
            throw script.error(
                    clause.start().start(),
                    "a value of type %s cannot be assigned to column '%s' of type %s. CAST it"
                            .formatted(given, value.target().getName(), wanted));
        }
    }
}
