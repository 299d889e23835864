package io.flinklake.e2e.tester;

import static java.util.stream.Collectors.joining;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.IcebergTable;
import io.flinklake.e2e.script.Script;
import io.flinklake.e2e.script.Script.Step;
import io.flinklake.e2e.script.ScriptRunner;
import java.util.List;
import java.util.stream.Stream;

/**
 * Runs one DELETE, UPDATE or MERGE at a time. Its result is the table as Iceberg's own reader finds it. The change is
 * then rolled back, so every statement meets the same rows.
 */
record ChangeHarness(QueryHarness queries) implements Harness {
    @Override
    public List<String> expected(Engines engines, Node statement) {
        return inDuckDb(engines, statement, target(engines, statement).stored().stream());
    }

    @Override
    public List<List<String>> actual(Engines engines, List<Node> statements, List<List<String>> expected) {
        Node statement = statements.get(0);
        ScriptRunner lake = queries.lake(engines, statements);
        IcebergTable table =
                IcebergTable.load(engines.lakeFolder().resolve(LakeSetup.folder(target(engines, statement))));
        long before = table.table().currentSnapshot().snapshotId();
        try {
            lake.run(LakeSetup.ok(statement.sql(Dialect.LAKE)));
            return List.of(table.rows());
        } finally {
            table.table().manageSnapshots().rollbackTo(before).commit();
        }
    }

    @Override
    public void plan(Engines engines, Node statement) {
        ScriptRunner lake = queries.lake(engines, List.of(statement));
        lake.sessions().batch().rows("EXPLAIN " + lake.substitute(statement.sql(Dialect.LAKE)));
    }

    /** Flink may be unable to plan a condition, but it never excuses a wrong change. */
    @Override
    public List<List<String>> neutral(Engines engines, List<Node> statements) {
        engines.neutralBatchRows(statements.get(0));
        return List.of(expected(engines, statements.get(0)));
    }

    @Override
    public Script script(Engines engines, List<Node> statements) {
        Node statement = statements.get(0);
        Table table = target(engines, statement);
        List<Column> leaves = table.stored().stream().flatMap(Column::leaves).toList();
        List<Step> steps = queries.setup(engines.database, statements);
        steps.add(LakeSetup.ok(statement.sql(Dialect.LAKE)));
        steps.add(Step.of("query", "", select(table, leaves.stream()))
                .expecting(inDuckDb(engines, statement, leaves.stream())));
        return new Script(steps);
    }

    @Override
    public boolean accepts(Node part) {
        return part.role() instanceof ChangeStatements.Target;
    }

    private static List<String> inDuckDb(Engines engines, Node statement, Stream<Column> columns) {
        DuckDb duckDb = engines.duckDb();
        duckDb.run("BEGIN");
        try {
            statement.views(Dialect.DUCKDB).forEach(duckDb::run);
            duckDb.run(statement.sql(Dialect.DUCKDB));
            return duckDb.rows(select(target(engines, statement), columns));
        } finally {
            duckDb.run("ROLLBACK");
        }
    }

    private static String select(Table table, Stream<Column> columns) {
        return columns.map(column -> "t." + column.name())
                .collect(joining(", ", "SELECT ", " FROM " + table.name() + " AS t"));
    }

    private static Table target(Engines engines, Node statement) {
        return engines.database.tables().stream()
                .filter(table -> statement.role().equals(new ChangeStatements.Target(table.name())))
                .findFirst()
                .orElseThrow();
    }
}
