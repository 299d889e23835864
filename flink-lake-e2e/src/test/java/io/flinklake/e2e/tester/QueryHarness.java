package io.flinklake.e2e.tester;

import static java.util.stream.Collectors.joining;

import io.flinklake.e2e.script.Script;
import io.flinklake.e2e.script.Script.Step;
import io.flinklake.e2e.script.ScriptRunner;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Runs batch queries. Several of one shape become one UNION ALL, in which a further column tells them apart. */
record QueryHarness(List<Step> settings) implements Harness {
    @Override
    public List<String> expected(Engines engines, Node query) {
        return engines.duckDbRows(query);
    }

    @Override
    public List<List<String>> actual(Engines engines, List<Node> queries, List<List<String>> expected) {
        ScriptRunner lake = lake(engines, queries);
        String sql = lake.substitute(union(queries).sql(Dialect.LAKE));
        return split(lake.sessions().batch().rows(sql), queries.size());
    }

    @Override
    public void plan(Engines engines, Node statement) {
        ScriptRunner lake = lake(engines, List.of(statement));
        lake.sessions().batch().explain(lake.substitute(statement.sql(Dialect.LAKE)));
    }

    @Override
    public List<List<String>> neutral(Engines engines, List<Node> queries) {
        return split(engines.neutralBatchRows(union(queries)), queries.size());
    }

    @Override
    public Script script(Engines engines, List<Node> queries) {
        Node union = union(queries);
        List<Step> steps = setup(engines.database, queries);
        steps.add(Step.of("query", "", union.sql(Dialect.LAKE)).expecting(expected(engines, union)));
        return new Script(steps);
    }

    @Override
    public boolean accepts(Node part) {
        return part.role() instanceof QueryShape;
    }

    /** The session with the loaded database, in which the statements' views now exist. */
    ScriptRunner lake(Engines engines, List<Node> statements) {
        ScriptRunner lake = engines.lake(() -> setup(engines.database, List.of()));
        LakeSetup.views(statements).forEach(lake::run);
        return lake;
    }

    List<Step> setup(Database database, List<Node> statements) {
        List<Step> steps = new ArrayList<>(settings);
        steps.addAll(LakeSetup.upTo(database, database.lastPhase()));
        steps.addAll(LakeSetup.views(statements));
        return steps;
    }

    private static Node union(List<Node> queries) {
        String template = IntStream.range(0, queries.size())
                .mapToObj(tag -> "SELECT " + tag + " AS tag, * FROM (%s)")
                .collect(joining("\nUNION ALL "));
        return queries.size() == 1 ? queries.get(0) : Node.of(null, template, queries);
    }

    private static List<List<String>> split(List<String> rows, int queries) {
        return queries == 1
                ? List.of(rows)
                : IntStream.range(0, queries)
                        .mapToObj(tag -> rows.stream()
                                .filter(row -> row.startsWith(tag + "|"))
                                .map(row -> row.substring(row.indexOf('|') + 1))
                                .toList())
                        .toList();
    }
}
