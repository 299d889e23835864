package io.flinklake.planner.waterline.node;

import io.flinklake.retention.RetainingOperator;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.annotation.JsonSubTypes;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.annotation.JsonTypeInfo;
import org.apache.flink.table.planner.codegen.CodeGeneratorContext;
import org.apache.flink.table.planner.codegen.agg.AggsHandlerCodeGenerator;
import org.apache.flink.table.planner.delegation.PlannerBase;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNodeConfig;
import org.apache.flink.table.planner.plan.utils.AggregateInfoList;
import org.apache.flink.table.planner.utils.JavaScalaConversionUtil;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/** Describes what one of our operators computes. Compiled plans store it as JSON, so no name in it may change. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "shape")
@JsonSubTypes({
    @JsonSubTypes.Type(value = TopNShape.class, name = "top-n"),
    @JsonSubTypes.Type(value = RankShape.class, name = "rank"),
    @JsonSubTypes.Type(value = AggregateShape.class, name = "aggregate"),
    @JsonSubTypes.Type(value = OverShape.class, name = "over"),
    @JsonSubTypes.Type(value = JoinShape.class, name = "join")
})
sealed interface Shape permits TopNShape, RankShape, AggregateShape, OverShape, JoinShape {
    /** The planner, configuration and row types that code generation needs. */
    record Context(PlannerBase planner, ExecNodeConfig config, List<RowType> inputs, RowType output) {
        ClassLoader loader() {
            return planner.getFlinkContext().getClassLoader();
        }

        AggsHandlerCodeGenerator aggregates(boolean copiesInput) {
            return new AggsHandlerCodeGenerator(
                            new CodeGeneratorContext(config, loader()),
                            planner.createRelBuilder(),
                            JavaScalaConversionUtil.toScala(inputs.get(0).getChildren()),
                            copiesInput)
                    .needAccumulate();
        }

        RowType outputFrom(int field) {
            return RowType.of(output.getChildren().stream().skip(field).toArray(LogicalType[]::new));
        }

        static RowType accumulator(AggregateInfoList aggregates) {
            return RowType.of(Arrays.stream(aggregates.getAccTypes())
                    .map(DataType::getLogicalType)
                    .toArray(LogicalType[]::new));
        }
    }

    /** The operator's name in the running job. */
    String operatorName();

    List<Integer> keyOf(int input);

    RetainingOperator operator(RetainingOperator.Setup setup, Context context);
}
