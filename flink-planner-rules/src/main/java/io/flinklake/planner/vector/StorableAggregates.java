package io.flinklake.planner.vector;

import io.flinklake.exec.Aggregate;
import io.flinklake.planner.LakeScans;
import io.flinklake.planner.expression.Unsupported;
import io.flinklake.table.LakeTableSource;
import io.flinklake.table.StoredAggregate;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.calcite.rel.RelCollations;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.rel.core.Exchange;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.sql.SqlAggFunction;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.flink.table.plan.stats.TableStats;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.plan.abilities.source.AggregatePushDownSpec;
import org.apache.flink.table.planner.plan.abilities.source.SourceAbilityContext;
import org.apache.flink.table.planner.plan.abilities.source.SourceAbilitySpec;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalGroupAggregateBase;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalTableSourceScan;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;
import org.apache.flink.table.planner.plan.stats.FlinkStatistic;
import org.apache.flink.table.types.logical.RowType;

/**
 * Pushes local aggregates into scans in a form that a compiled plan can hold: see {@link StoredAggregate}. That form has
 * arithmetic, but no condition, join or Top-N.
 */
final class StorableAggregates {
    private StorableAggregates() {}

    static RelNode apply(RelNode root) {
        FragmentBuilder fragments = new FragmentBuilder(root, new JoinPlanner(0, "the plan is compiled"), 0);
        return LakeScans.rewrite(root, node -> {
            if (!(node instanceof Exchange && node.getInput(0) instanceof BatchPhysicalGroupAggregateBase local)
                    || local.isFinal()
                    || !local.getTraitSet().getCollation().getFieldCollations().isEmpty()
                    || local.auxGrouping().length > 0
                    || Aggregates.followsFromStatistics(local)) {
                return node;
            }
            Fragment input = fragments.unordered(local.getInput());
            try {
                return input == null
                                || !input.conditions().isEmpty()
                                || !input.stages().isEmpty()
                        ? node
                        : node.copy(node.getTraitSet(), List.of(push(local, input)));
            } catch (Unsupported e) {
                return node;
            }
        });
    }

    private static RelNode push(BatchPhysicalGroupAggregateBase local, Fragment input) {
        Fragment partial = Aggregates.partial(local, input);
        Aggregate aggregate = (Aggregate) partial.stages().get(0);
        BatchPhysicalTableSourceScan scan = input.scan();
        LakeTableSource source = input.source().copy();
        List<RowType.RowField> fields = new ArrayList<>(
                FlinkTypeFactory.toLogicalRowType(scan.getRowType()).getFields());
        List<AggregateCall> calls = new ArrayList<>();
        Stream<Aggregate.Call> keys = aggregate.keys().stream()
                .map(key -> new Aggregate.Call(Aggregate.Function.COUNT, key, null, key.type()));
        for (Aggregate.Call call :
                Stream.concat(keys, aggregate.calls().stream()).toList()) {
            String name = StoredAggregate.nameOf(call.argument(), source.plan().columns())
                    .filter(any -> call.filter() == null)
                    .orElseThrow(() -> new Unsupported("a compiled plan cannot hold " + call));
            RowType.RowField field =
                    new RowType.RowField(name, call.argument().type().copy(true));
            if (!fields.contains(field)) {
                fields.add(field);
            }
            RelDataType type = call.function() == Aggregate.Function.COUNT
                    ? local.getCluster().getTypeFactory().createSqlType(SqlTypeName.BIGINT)
                    : local.getRowType().getFieldList().get(calls.size()).getType();
            calls.add(AggregateCall.create(
                    functionOf(call),
                    false,
                    false,
                    false,
                    List.of(),
                    List.of(fields.indexOf(field)),
                    -1,
                    null,
                    RelCollations.EMPTY,
                    type,
                    null));
        }
        List<int[]> grouping = List.of(calls.stream()
                .limit(aggregate.keys().size())
                .mapToInt(call -> call.getArgList().get(0))
                .toArray());
        RowType arguments = new RowType(false, fields);
        RowType produced = FlinkTypeFactory.toLogicalRowType(local.getRowType());
        if (!AggregatePushDownSpec.apply(
                arguments, grouping, calls, produced, source, SourceAbilityContext.from(scan))) {
            return local;
        }
        TableSourceTable table = scan.tableSourceTable()
                .copy(source, local.getRowType(), new SourceAbilitySpec[] {
                    new AggregatePushDownSpec(arguments, grouping, calls, produced)
                })
                .copy(FlinkStatistic.builder()
                        .tableStats(new TableStats(Math.round(partial.estimate().rows())))
                        .build());
        return scan.copy(scan.getTraitSet(), table);
    }

    private static SqlAggFunction functionOf(Aggregate.Call call) {
        return switch (call.function()) {
            case COUNT -> SqlStdOperatorTable.COUNT;
            case SUM -> SqlStdOperatorTable.SUM;
            case SUM0, SUM_OF_SUMS -> SqlStdOperatorTable.SUM0;
            case MIN -> SqlStdOperatorTable.MIN;
            case MAX -> SqlStdOperatorTable.MAX;
        };
    }
}
