package io.flinklake.planner.sql;

import static java.util.Objects.requireNonNull;

import io.flinklake.planner.sql.ChangeStatement.Match;
import io.flinklake.predicate.Keys;
import io.flinklake.sink.ChangeRows;
import io.flinklake.store.FlinkTypes;
import io.flinklake.store.write.ChangeRequest;
import io.flinklake.table.ChangeSink;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.table.api.SqlParserException;
import org.apache.flink.table.delegation.Parser;
import org.apache.flink.table.operations.QueryOperation;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeCasts;
import org.jspecify.annotations.Nullable;

/**
 * Writes the query that yields a statement's changes, for Flink to plan like any other.
 *
 * <pre>
 * SELECT CASE WHEN matched THEN CASE WHEN condition THEN ROW(new values, 0) ... END WHEN ... END, file, position
 * FROM source LEFT JOIN target ON ...
 * </pre>
 *
 * One CASE picks the clause and computes its values, so no condition is evaluated twice, nor a value needlessly.
 */
final class ChangeQuery {
    private static final String SOURCE_PRESENT = "$lake_present";

    private final Script script;
    private final Parser parser;
    private final ChangeStatement statement;
    private final TargetTable target;
    private final String alias;
    private final @Nullable SourceTable source;
    private final List<ResolvedClause> clauses;

    /** The positions, among the target's columns, of those that any clause gives a value. */
    private final List<Integer> assigned;

    private final List<JoinColumns> joinColumns;

    ChangeQuery(Script script, Parser parser, ChangeStatement statement, TargetTable target) {
        this.script = script;
        this.parser = parser;
        this.statement = statement;
        this.target = target;
        this.alias = statement.target().alias().value();
        this.source = statement.source().isEmpty() ? null : SourceTable.of(statement.source(), script, parser);
        List<String> sourceColumns = source == null ? List.of() : source.columns();
        this.clauses = statement.clauses().stream()
                .map(clause -> ResolvedClause.of(clause, target.columns(), sourceColumns, script))
                .toList();
        this.assigned = clauses.stream()
                .flatMap(clause -> clause.values().keySet().stream())
                .distinct()
                .sorted()
                .toList();
        clauses.forEach(this::check);
        this.joinColumns = source == null || statement.has(Match.NOT_MATCHED_BY_SOURCE)
                ? List.of()
                : JoinColumns.in(statement.condition(), alias, target.columns().getFieldNames(), source).stream()
                        .filter(pair -> Keys.exist(
                                target.columns().getTypeAt(target.columns().getFieldIndex(pair.target()))))
                        .toList();
    }

    ChangeSink.Spec spec() {
        RowType columns = target.columns();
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

    QueryOperation parse() {
        QueryText query = new QueryText(script).add("SELECT ");
        if (source == null) {
            addRow(query, 0);
        } else {
            query.add("CASE");
            Arrays.stream(Match.values()).filter(statement::has).forEach(match -> addClauses(query, match));
            query.add(" END");
        }
        query.add(" AS ").name("$lake_change");
        Stream.of(ChangeSink.FILE, ChangeSink.POSITION)
                .forEach(place -> query.add(", ").name(alias).add(".").name(place.getName()));
        for (int i = 0; i < joinColumns.size(); i++) {
            query.add(", ")
                    .name(requireNonNull(source).alias())
                    .add(".")
                    .name(joinColumns.get(i).source())
                    .add(" AS ")
                    .name("$lake_key" + i);
        }
        return addFrom(query).parse(parser);
    }

    private QueryText addFrom(QueryText query) {
        query.add(" FROM ");
        if (source == null) {
            addTarget(query);
            return statement.condition().isEmpty()
                    ? query
                    : query.add(" WHERE (").add(statement.condition()).add(")");
        }
        if (statement.has(Match.NOT_MATCHED_BY_SOURCE)) {
            source.addTo(query.add("(SELECT *, TRUE AS ").name(SOURCE_PRESENT).add(" FROM "))
                    .add(") AS ")
                    .name(source.alias())
                    .add(" FULL");
        } else {
            source.addTo(query).add(" LEFT");
        }
        return addTarget(query.add(" JOIN "))
                .add(" ON (")
                .add(statement.condition())
                .add(")");
    }

    private QueryText addTarget(QueryText query) {
        query.add(target.name.asSerializableString()).add(" ");
        return query.add(Stream.ofNullable(statement.target().hint()).toList())
                .add(" AS ")
                .name(alias);
    }

    private void addClauses(QueryText query, Match match) {
        query.add(" WHEN ")
                .name(alias)
                .add(".")
                .name(ChangeSink.POSITION.getName())
                .add(match == Match.NOT_MATCHED ? " IS NULL" : " IS NOT NULL");
        if (match != Match.NOT_MATCHED && statement.has(Match.NOT_MATCHED_BY_SOURCE)) {
            query.add(" AND ").name(SOURCE_PRESENT).add(match == Match.MATCHED ? " IS NOT NULL" : " IS NULL");
        }
        query.add(" THEN CASE");
        for (int i = 0; i < clauses.size(); i++) {
            ChangeStatement.Clause clause = clauses.get(i).clause();
            if (clause.match() == match) {
                query.add(" WHEN (").add(clause.condition().isEmpty() ? "TRUE" : "");
                addExpression(query, clause.condition(), match).add(") THEN ");
                addRow(query, i);
            }
        }
        if (match == Match.MATCHED) {
            addRow(query.add(" ELSE "), ChangeRows.KEEP);
        }
        query.add(" END");
    }

    private void addRow(QueryText query, int action) {
        query.add("ROW(");
        for (int column : assigned) {
            ResolvedClause clause = action == ChangeRows.KEEP ? null : clauses.get(action);
            ResolvedClause.Value value = clause == null ? null : clause.values().get(column);
            query.add("CAST(");
            if (clause == null || value == null || value.isNull()) {
                query.add("NULL");
            } else {
                addValue(query, value, clause.clause().match());
            }
            query.add(" AS " + typeOf(column).asSerializableString() + "), ");
        }
        query.add(action + ")");
    }

    private QueryText addValue(QueryText query, ResolvedClause.Value value, Match match) {
        return value.sourceColumn() == null
                ? addExpression(query.add("("), value.expression(), match).add(")")
                : query.name(requireNonNull(source).alias()).add(".").name(value.sourceColumn());
    }

    /** A clause that sees only one side may name its columns bare, which in the join could be ambiguous. */
    private QueryText addExpression(QueryText query, List<Token> tokens, Match match) {
        int start = 0;
        int depth = 0;
        int subqueryDepth = Integer.MAX_VALUE;
        for (int i = 0; source != null && match != Match.MATCHED && i < tokens.size(); i++) {
            Token token = tokens.get(i);
            depth += token.is("(") ? 1 : token.is(")") ? -1 : 0;
            subqueryDepth = depth < subqueryDepth ? (token.is("SELECT") ? depth : Integer.MAX_VALUE) : subqueryDepth;
            boolean isBare = (i == 0 || !tokens.get(i - 1).is("."))
                    && (i + 1 == tokens.size() || !tokens.get(i + 1).is("("));
            if (depth < subqueryDepth && isBare && isColumnOfBoth(token, source)) {
                query.add(tokens.subList(start, i))
                        .add(" ")
                        .name(match == Match.NOT_MATCHED ? source.alias() : alias)
                        .add(".");
                start = i;
            }
        }
        return query.add(tokens.subList(start, tokens.size()));
    }

    private boolean isColumnOfBoth(Token token, SourceTable other) {
        String name = token.value();
        if (!token.isName()
                || !other.columns().contains(name)
                || target.original.getResolvedSchema().getColumn(name).isEmpty()
                || name.equals(alias)
                || name.equals(other.alias())) {
            return false;
        }
        try {
            // A column may be called `day`, but a bare day is the keyword.
            return token.kind() == Token.Kind.QUOTED_NAME || parser.parseIdentifier(name) != null;
        } catch (SqlParserException e) {
            return false;
        }
    }

    /** Has Flink resolve a clause against just the sides that it can see, and holds its values to INSERT's rules. */
    private void check(ResolvedClause resolved) {
        ChangeStatement.Clause clause = resolved.clause();
        List<Integer> columns = resolved.values().keySet().stream()
                .filter(column -> !requireNonNull(resolved.values().get(column)).isNull())
                .toList();
        if (columns.isEmpty() && clause.condition().isEmpty()) {
            return;
        }
        QueryText probe = new QueryText(script).add("SELECT ");
        columns.forEach(
                column -> addValue(probe, requireNonNull(resolved.values().get(column)), Match.MATCHED)
                        .add(", "));
        probe.add(clause.condition().isEmpty() ? "TRUE" : "NOT (")
                .add(clause.condition())
                .add(clause.condition().isEmpty() ? "" : ")");
        switch (clause.match()) {
            case MATCHED -> addFrom(probe);
            case NOT_MATCHED -> requireNonNull(source).addTo(probe.add(" FROM "));
            case NOT_MATCHED_BY_SOURCE -> addTarget(probe.add(" FROM "));
        }
        List<DataType> types = probe.parse(parser).getResolvedSchema().getColumnDataTypes();
        for (int i = 0; i < columns.size(); i++) {
            LogicalType given = types.get(i).getLogicalType();
            LogicalType wanted = typeOf(columns.get(i));
            if (!LogicalTypeCasts.supportsImplicitCast(given, wanted)) {
                throw script.error(
                        clause.start().start(),
                        "a value of type %s cannot be assigned to column '%s' of type %s. CAST it"
                                .formatted(
                                        given, target.columns().getFieldNames().get(columns.get(i)), wanted));
            }
        }
    }

    private LogicalType typeOf(int column) {
        return FlinkTypes.nullable(target.columns().getTypeAt(column));
    }
}
