package io.flinklake.planner.waterline;

import io.flinklake.retention.OverOperator;
import io.flinklake.retention.RetainingOperator;
import io.flinklake.retention.SortKey;
import java.util.List;
import java.util.stream.Stream;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.rex.RexLiteral;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.plan.utils.AggregateInfoList;
import org.apache.flink.table.planner.plan.utils.AggregateUtil;
import org.apache.flink.table.planner.utils.JavaScalaConversionUtil;
import org.apache.flink.table.runtime.generated.GeneratedAggsHandleFunction;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/**
 * An {@link OverOperator}.
 *
 * @param aggregates the functions that are no LAG or LEAD; they number the constants after the input's columns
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
        RowType operands = RowType.of(Stream.concat(
                        input.getChildren().stream(),
                        constants.stream().map(constant -> FlinkTypeFactory.toLogicalType(constant.getType())))
                .toArray(LogicalType[]::new));
        AggregateInfoList functions =
                functions(operands, setup.retention().lists().get(0).order(), context);
        GeneratedAggsHandleFunction code = context.aggregates(false)
                .withConstants(JavaScalaConversionUtil.toScala(constants))
                .generateAggsHandler("LakeOverAggregates", functions);
        return new OverOperator(
                setup, spec, new OverOperator.Code(code, Shape.Context.accumulator(functions), results), input);
    }

    /** Each row has its own accumulator, so none may lie in keyed state. Only the batch form knows RANK, and only the other DISTINCT. */
    private AggregateInfoList functions(RowType operands, List<SortKey> order, Shape.Context context) {
        FlinkTypeFactory types = context.planner().getTypeFactory();
        boolean[] retractions = new boolean[aggregates.size()];
        return aggregates.stream().anyMatch(AggregateCall::isDistinct)
                ? AggregateUtil.transformToStreamAggregateInfoList(
                        types, operands, JavaScalaConversionUtil.toScala(aggregates), retractions, false, false, true)
                : AggregateUtil.transformToBatchAggregateInfoList(
                        types,
                        operands,
                        JavaScalaConversionUtil.toScala(aggregates),
                        retractions,
                        order.stream().mapToInt(SortKey::field).toArray());
    }
}
