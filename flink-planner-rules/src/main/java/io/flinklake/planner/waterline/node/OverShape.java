package io.flinklake.planner.waterline.node;

import io.flinklake.retention.OverOperator;
import io.flinklake.retention.RetainingOperator;
import io.flinklake.retention.SortKey;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.sql.SqlRankFunction;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.plan.utils.AggregateInfo;
import org.apache.flink.table.planner.plan.utils.AggregateInfoList;
import org.apache.flink.table.planner.plan.utils.AggregateUtil;
import org.apache.flink.table.planner.utils.JavaScalaConversionUtil;
import org.apache.flink.table.runtime.generated.GeneratedAggsHandleFunction;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/**
 * The compiled-plan description of an {@link OverOperator}.
 *
 * @param aggregates the window functions other than LAG and LEAD. Their arguments index the input's columns, followed
 *     by the constants
 */
record OverShape(List<Integer> key, OverOperator.Spec spec, List<AggregateCall> aggregates, List<RexLiteral> constants)
        implements Shape {
    @Override
    public String operatorName() {
        return "LakeOverAggregate";
    }

    @Override
    public List<Integer> keyOf(int input) {
        return key;
    }

    @Override
    public RetainingOperator operator(RetainingOperator.Setup setup, Shape.Context context) {
        RowType input = context.inputs().get(0);
        RowType results = context.outputFrom(input.getFieldCount());
        if (aggregates.isEmpty()) {
            return new OverOperator(setup, spec, new OverOperator.Code(null, RowType.of(), results), input);
        }
        AggregateInfoList functions = functions(
                operands(input, constants), setup.retention().lists().get(0).order(), context);
        GeneratedAggsHandleFunction code = context.aggregates(false)
                .withConstants(JavaScalaConversionUtil.toScala(constants))
                .generateAggsHandler("LakeOverAggregates", functions);
        return new OverOperator(
                setup, spec, new OverOperator.Code(code, Shape.Context.accumulator(functions), results), input);
    }

    /** The types that the arguments of a window's calls refer to by position. */
    static RowType operands(RowType input, List<RexLiteral> constants) {
        return RowType.of(Stream.concat(
                        input.getChildren().stream(),
                        constants.stream().map(constant -> FlinkTypeFactory.toLogicalType(constant.getType())))
                .toArray(LogicalType[]::new));
    }

    /**
     * Describes the aggregates for code generation. Each row stores its own accumulator, so no data view may be backed
     * by keyed state. Flink builds RANK only in its batch form and DISTINCT only in its streaming form, so the two
     * forms are combined.
     */
    private AggregateInfoList functions(RowType operands, List<SortKey> order, Shape.Context context) {
        FlinkTypeFactory types = context.planner().getTypeFactory();
        boolean[] retractions = new boolean[aggregates.size()];
        AggregateInfoList batch = AggregateUtil.transformToBatchAggregateInfoList(
                types,
                operands,
                JavaScalaConversionUtil.toScala(aggregates),
                retractions,
                order.stream().mapToInt(SortKey::field).toArray());
        AggregateCall distinct = aggregates.stream()
                .filter(AggregateCall::isDistinct)
                .findFirst()
                .orElse(null);
        if (distinct == null) {
            return batch;
        }
        // Replace each rank by a dummy call, so that the other calls keep their positions.
        List<AggregateCall> calls = aggregates.stream()
                .map(call -> isRank(call) ? distinct.withDistinct(false) : call)
                .toList();
        AggregateInfoList streaming = AggregateUtil.transformToStreamAggregateInfoList(
                types, operands, JavaScalaConversionUtil.toScala(calls), retractions, false, false, true);
        AggregateInfo[] infos = IntStream.range(0, aggregates.size())
                .mapToObj(i -> (isRank(aggregates.get(i)) ? batch : streaming).aggInfos()[i])
                .toArray(AggregateInfo[]::new);
        return new AggregateInfoList(
                infos, streaming.indexOfCountStar(), streaming.countStarInserted(), streaming.distinctInfos());
    }

    private static boolean isRank(AggregateCall call) {
        return call.getAggregation() instanceof SqlRankFunction;
    }
}
