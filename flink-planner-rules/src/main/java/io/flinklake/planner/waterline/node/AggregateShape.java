package io.flinklake.planner.waterline.node;

import io.flinklake.retention.AggregateOperator;
import io.flinklake.retention.RetainingOperator;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.flink.table.planner.codegen.EqualiserCodeGenerator;
import org.apache.flink.table.planner.codegen.agg.AggsHandlerCodeGenerator;
import org.apache.flink.table.planner.plan.utils.AggregateInfoList;
import org.apache.flink.table.planner.plan.utils.AggregateUtil;
import org.apache.flink.table.planner.utils.JavaScalaConversionUtil;
import org.apache.flink.table.types.logical.RowType;

/**
 * The compiled-plan description of an {@link AggregateOperator}.
 *
 * @param calls all aggregate calls, including MIN and MAX
 */
record AggregateShape(List<Integer> key, AggregateOperator.Spec spec, List<AggregateCall> calls, boolean retracts)
        implements Shape {
    @Override
    public String operatorName() {
        return "LakeGroupAggregate";
    }

    @Override
    public List<Integer> keyOf(int input) {
        return key;
    }

    @Override
    public RetainingOperator operator(RetainingOperator.Setup setup, Shape.Context context) {
        List<AggregateCall> others = IntStream.range(0, calls.size())
                .filter(place -> spec.extremes().stream().noneMatch(extreme -> extreme.place() == place))
                .mapToObj(calls::get)
                .toList();
        boolean[] retractions = new boolean[others.size()];
        Arrays.fill(retractions, retracts);
        RowType input = context.inputs().get(0);
        AggregateInfoList aggregates = AggregateUtil.transformToStreamAggregateInfoList(
                context.planner().getTypeFactory(),
                input,
                JavaScalaConversionUtil.toScala(others),
                retractions,
                retracts,
                true,
                true);
        AggsHandlerCodeGenerator generator =
                retracts ? context.aggregates(true).needRetract() : context.aggregates(true);
        RowType results = context.outputFrom(key.size());
        return new AggregateOperator(
                setup,
                spec,
                new AggregateOperator.Code(
                        generator.generateAggsHandler("LakeGroupAggregates", aggregates),
                        Shape.Context.accumulator(aggregates),
                        aggregates.getIndexOfCountStar(),
                        results,
                        new EqualiserCodeGenerator(results, context.loader())
                                .generateRecordEqualiser("LakeGroupEqualiser")),
                input);
    }
}
