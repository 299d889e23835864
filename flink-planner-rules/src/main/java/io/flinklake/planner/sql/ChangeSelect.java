package io.flinklake.planner.sql;

import static java.util.Objects.requireNonNull;
import static org.apache.calcite.sql.parser.SqlParserPos.ZERO;
import static org.apache.calcite.sql.validate.SqlValidatorUtil.addAlias;

import io.flinklake.planner.sql.ChangeStatement.Match;
import io.flinklake.table.ChangeSink;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.sql.JoinConditionType;
import org.apache.calcite.sql.JoinType;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlJoin;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlLiteral;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlSelect;
import org.apache.calcite.sql.SqlTableRef;
import org.apache.calcite.sql.SqlUtil;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.calcite.sql.parser.SqlParserPos;
import org.apache.flink.table.planner.calcite.FlinkPlannerImpl;
import org.apache.flink.table.planner.delegation.PlannerBase;
import org.jspecify.annotations.Nullable;

/**
 * Has Flink validate and convert the expressions of a DELETE, UPDATE or MERGE. To that end they become the items of one
 * SELECT over the rows that the statement may change:
 *
 * <pre>
 * SELECT file, position, conditions and values..., source.* FROM source LEFT JOIN target ON ...
 * SELECT file, position, values... FROM target WHERE ...
 * </pre>
 */
final class ChangeSelect {
    static final int FILE = 0;
    static final int POSITION = 1;

    private final PlannerBase planner;
    private final Fragments fragments;
    private final ChangeStatement statement;
    private final TargetTable target;
    private final String alias;
    private final @Nullable SourceTable source;
    private final List<SqlNode> items = new ArrayList<>();

    ChangeSelect(PlannerBase planner, StatementText script, ChangeStatement statement, TargetTable target) {
        FlinkPlannerImpl flink = planner.createFlinkPlanner();
        this.planner = planner;
        this.fragments = new Fragments(script, flink.parser());
        this.statement = statement;
        this.target = target;
        this.alias = statement.target().alias().value();
        this.source = statement.source().isEmpty() ? null : SourceTable.of(() -> fragments.source(statement), flink);
        add(SqlTrees.name(alias, ChangeSink.FILE.getName()));
        add(SqlTrees.name(alias, ChangeSink.POSITION.getName()));
    }

    /**
     * The SELECT after conversion to a relational plan.
     *
     * @param sourceValues the source's columns, in order. With a NOT MATCHED BY SOURCE clause, a marker column follows
     *     that is NULL exactly when there is no source row
     */
    record Converted(Project project, List<RexNode> sourceValues, List<JoinColumns> joinColumns) {
        RexNode item(int position) {
            return project.getProjects().get(position);
        }
    }

    List<String> sourceColumns() {
        return source == null ? List.of() : source.columns();
    }

    /** Adds a clause's condition, and returns its position among the items. */
    int addCondition(List<Token> tokens, Match match) {
        return add(resolve(match, () -> {
            SqlNode condition = expression(tokens);
            return SqlStdOperatorTable.IS_TRUE.createCall(condition.getParserPosition(), condition);
        }));
    }

    /** Adds a value, and returns its position among the items. A bare NULL has no type, so it gives null instead. */
    @Nullable
    Integer addValue(ResolvedClause.Value value, Match match) {
        if (value instanceof ResolvedClause.SourceColumn column) {
            return add(SqlTrees.name(requireNonNull(source).alias(), column.name()));
        }
        List<Token> tokens = ((ResolvedClause.Expression) value).tokens();
        return SqlUtil.isNullLiteral(expression(tokens), false) ? null : add(resolve(match, () -> expression(tokens)));
    }

    /** Adds the present value of a target column, and returns its position among the items. */
    int addOldValue(String column) {
        return add(SqlTrees.name(alias, column));
    }

    Converted convert() {
        SqlNode condition = statement.condition().isEmpty() ? null : expression(statement.condition());
        SqlSelect select = source == null
                ? SqlTrees.select(items, targetItem(), condition)
                : SqlTrees.select(
                        Stream.concat(items.stream(), Stream.of(SqlTrees.name(source.alias(), "")))
                                .toList(),
                        join(source, requireNonNull(condition)),
                        null);
        FlinkPlannerImpl flink = planner.createFlinkPlanner();
        SqlSelect valid = (SqlSelect) flink.validate(select);
        List<JoinColumns> joinColumns = source != null && valid.getFrom() instanceof SqlJoin join
                ? JoinColumns.in(requireNonNull(join.getCondition()), alias, source.alias())
                        .toList()
                : List.of();
        Project project = (Project) flink.rel(valid).project();
        List<RexNode> values = project.getProjects();
        return new Converted(project, values.subList(items.size(), values.size()), joinColumns);
    }

    private int add(SqlNode item) {
        items.add(addAlias(item, "$lake_item" + items.size()));
        return items.size() - 1;
    }

    private SqlNode expression(List<Token> tokens) {
        SqlNode expression = fragments.expression(tokens);
        if (planner.createFlinkPlanner()
                .getOrCreateSqlValidator()
                .isAggregate(SqlTrees.select(List.of(expression), targetItem(), null))) {
            throw fragments.script().error(tokens.get(0).start(), "an aggregate belongs in a subquery, in brackets");
        }
        // The generated query knows the target only by its alias. A statement without an alias may still write
        // `database.table.column`, so requalify such names.
        List<String> path = target.original.getIdentifier().toList();
        for (List<String> table : List.of(path, path.subList(1, path.size()))) {
            if (table.get(table.size() - 1).equals(alias)
                    && (source == null || !source.alias().equals(table.get(0)))) {
                SqlTrees.identifiers(expression)
                        .filter(name -> name.names.size() > table.size()
                                && name.names.subList(0, table.size()).equals(table))
                        .forEach(name -> SqlTrees.requalify(name, table.size(), alias));
            }
        }
        return expression;
    }

    /**
     * Qualifies the column names of a clause that sees only one side of the join. Such a clause may use unqualified
     * names that would be ambiguous in the join. Flink therefore first validates a copy of the expression against that
     * side alone, and we qualify the same names in the original.
     */
    private SqlNode resolve(Match match, Supplier<SqlNode> written) {
        SqlNode expression = written.get();
        if (source == null || match == Match.MATCHED) {
            return expression;
        }
        String side = match == Match.NOT_MATCHED ? source.alias() : alias;
        SqlNode from = match == Match.NOT_MATCHED ? source.from().get() : targetItem();
        SqlSelect probe =
                (SqlSelect) planner.createFlinkPlanner().validate(SqlTrees.select(List.of(written.get()), from, null));
        Set<SqlParserPos> columns = SqlTrees.identifiers(probe.getSelectList())
                .filter(name -> name.names.size() > 1 && name.names.get(0).equals(side))
                .map(name -> name.getComponentParserPosition(1))
                .collect(Collectors.toSet());
        SqlTrees.identifiers(expression)
                .filter(name -> columns.contains(name.getComponentParserPosition(0)))
                .forEach(name -> SqlTrees.requalify(name, 0, side));
        return expression;
    }

    private SqlNode targetItem() {
        SqlIdentifier name = new SqlIdentifier(target.name.toList(), ZERO);
        Token hint = statement.target().hint();
        return addAlias(hint == null ? name : new SqlTableRef(ZERO, name, fragments.hints(hint)), alias);
    }

    private SqlNode join(SourceTable other, SqlNode condition) {
        if (SqlTrees.nodes(condition).anyMatch(node -> node.isA(SqlKind.QUERY))) {
            throw fragments
                    .script()
                    .error(
                            statement.condition().get(0).start(),
                            "Flink cannot plan a subquery in the ON condition of a MERGE. Move it into the source, or into the condition of a WHEN clause");
        }
        SqlNode left = other.from().get();
        JoinType type = JoinType.LEFT;
        if (statement.has(Match.NOT_MATCHED_BY_SOURCE)) {
            SqlNode present = addAlias(SqlLiteral.createBoolean(true, ZERO), "$lake_present");
            left = addAlias(SqlTrees.select(List.of(SqlIdentifier.star(ZERO), present), left, null), other.alias());
            type = JoinType.FULL;
        }
        return new SqlJoin(
                ZERO,
                left,
                SqlLiteral.createBoolean(false, ZERO),
                type.symbol(ZERO),
                targetItem(),
                JoinConditionType.ON.symbol(ZERO),
                condition);
    }
}
