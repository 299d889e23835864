package io.flinklake.planner.vector;

import io.flinklake.exec.Aggregate;
import io.flinklake.exec.Relation;
import io.flinklake.exec.Stage;
import io.flinklake.expr.Expr;
import io.flinklake.planner.expression.ExprConverter;
import io.flinklake.read.Reduction;
import io.flinklake.read.ScanPlan;
import io.flinklake.read.SideScan;
import io.flinklake.table.LakeTableSource;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.table.plan.stats.TableStats;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalTableSourceScan;

/**
 * A part of a plan that one scan can run: the scan, its condition, some stages, and a last projection. The projection
 * is kept apart so that the next stage can take it over, and compute it only for the rows that need it.
 *
 * @param input the columns that the last stage emits
 * @param columns the projection, over the input
 * @param estimate describes the input
 * @param needsAllRows whether one reader must get all splits
 */
record Fragment(
        BatchPhysicalTableSourceScan scan,
        List<Expr> conditions,
        List<Stage> stages,
        List<Expr> input,
        List<Expr> columns,
        Estimate estimate,
        boolean needsAllRows,
        boolean mayHoldManyGroups) {
    private static final int MOST_TEXT = 4000;

    /** @param needsSizes whether to read the whole table's statistics, which only joins and grouping use */
    static Fragment of(BatchPhysicalTableSourceScan scan, boolean needsSizes) {
        TableStats whole = needsSizes
                ? ((LakeTableSource) scan.tableSource()).unfilteredStatistics()
                : new TableStats(Long.MAX_VALUE);
        ExprConverter converter = new ExprConverter(scan.getCluster(), scan.getRowType());
        List<Expr> columns = IntStream.range(0, scan.getRowType().getFieldCount())
                .<Expr>mapToObj(converter::column)
                .toList();
        return new Fragment(scan, List.of(), List.of(), columns, columns, Estimate.of(scan, whole), false, false);
    }

    /** References to columns that hold the values of some expressions. */
    static List<Expr> referencesTo(List<Expr> values) {
        return IntStream.range(0, values.size())
                .<Expr>mapToObj(i -> new Expr.Input(
                        i,
                        values.get(i) instanceof Expr.Input input ? input.name() : "$f" + i,
                        values.get(i).type()))
                .toList();
    }

    LakeTableSource source() {
        return (LakeTableSource) scan.tableSource();
    }

    /** Whether it only picks some of the scan's columns. */
    boolean isIdle() {
        return conditions.isEmpty()
                && stages.isEmpty()
                && columns.stream().allMatch(column -> column instanceof Expr.Input || column instanceof Expr.Literal);
    }

    /** Whether it always gives exactly one row. */
    boolean isOneRow() {
        return !stages.isEmpty()
                && stages.get(stages.size() - 1) instanceof Aggregate last
                && last.keys().isEmpty();
    }

    /** The estimate for the projection's columns. */
    Estimate result() {
        return estimate.projected(columns);
    }

    /** Adds a projection over this one's columns. */
    Fragment select(List<Expr> projection) {
        return withColumns(
                projection.stream().map(column -> column.over(columns)).toList());
    }

    /** Replaces the projection by another over the input. */
    Fragment withColumns(List<Expr> projection) {
        return new Fragment(scan, conditions, stages, input, projection, estimate, needsAllRows, mayHoldManyGroups);
    }

    /** Adds conjuncts over the projection's columns, which keep a share of the rows. */
    Fragment where(List<Expr> conjuncts, double share) {
        if (conjuncts.isEmpty()) {
            return this;
        }
        List<Expr> tests = conjuncts.stream().map(test -> test.over(columns)).toList();
        return stages.isEmpty()
                        && Expr.inputs(tests).length()
                                <= source().plan().columns().size()
                ? new Fragment(
                        scan,
                        concat(conditions, tests),
                        stages,
                        input,
                        columns,
                        estimate.keeping(share),
                        needsAllRows,
                        mayHoldManyGroups)
                : reduce(new Stage.Where(Expr.and(tests)), share);
    }

    /** Adds a stage over the input that only drops rows. */
    Fragment reduce(Stage stage, double share) {
        return new Fragment(
                scan,
                conditions,
                concat(stages, List.of(stage)),
                input,
                columns,
                estimate.keeping(share),
                needsAllRows,
                mayHoldManyGroups);
    }

    /** Adds a stage over the input that emits new columns, which take the place of the projection. */
    Fragment then(Stage stage, List<Expr> emitted, Estimate size) {
        List<Expr> references = referencesTo(emitted);
        return new Fragment(
                scan,
                conditions,
                concat(stages, List.of(stage)),
                references,
                references,
                size,
                needsAllRows,
                mayHoldManyGroups);
    }

    /** Makes the projection a stage, unless it changes nothing. */
    Fragment projected() {
        return columns.equals(input) ? this : then(Stage.Project.of(columns), columns, result());
    }

    Fragment needing(boolean allRows, boolean memory) {
        return new Fragment(
                scan,
                conditions,
                stages,
                input,
                columns,
                estimate,
                needsAllRows || allRows,
                mayHoldManyGroups || memory);
    }

    ScanPlan toPlan() {
        return source().plan()
                .withCondition(conditions.isEmpty() ? null : Expr.and(conditions))
                .withReduction(
                        new Reduction.Stages(projected().stages, Expr.types(columns), needsAllRows, mayHoldManyGroups));
    }

    /** This fragment as the right side of a join. */
    Relation toRelation() {
        List<String> table = scan.getTable().getQualifiedName();
        String text = String.join(
                ", ",
                table.subList(Math.min(2, scan.tableSourceTable().getNames().size() - 1), table.size()));
        String steps = describe();
        return SideScan.of(source().target(), toPlan(), steps.isEmpty() ? text : text + " -> " + steps);
    }

    /** The steps, as EXPLAIN shows them. */
    String describe() {
        Stream<Stage> condition =
                conditions.isEmpty() ? Stream.empty() : Stream.of(new Stage.Where(Expr.and(conditions)));
        String text = Stream.concat(condition, projected().stages.stream())
                .map(Stage::toString)
                .collect(Collectors.joining(" -> "));
        return text.length() > MOST_TEXT ? text.substring(0, MOST_TEXT) + "..." : text;
    }

    static <T> List<T> concat(List<T> first, List<T> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
