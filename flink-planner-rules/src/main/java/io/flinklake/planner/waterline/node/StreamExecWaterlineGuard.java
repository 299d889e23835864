package io.flinklake.planner.waterline.node;

import io.flinklake.retention.GuardOperator;
import java.util.List;
import org.apache.flink.FlinkVersion;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.annotation.JsonCreator;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.annotation.JsonProperty;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.delegation.PlannerBase;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNodeBase;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNodeConfig;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNodeContext;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNodeMetadata;
import org.apache.flink.table.planner.plan.nodes.exec.InputProperty;
import org.apache.flink.table.planner.plan.nodes.exec.SingleTransformationTranslator;
import org.apache.flink.table.planner.plan.nodes.exec.stream.StreamExecNode;
import org.apache.flink.table.planner.plan.nodes.exec.utils.ExecNodeUtil;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalRel;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.RowType;

/** Runs a {@link GuardOperator}. */
@ExecNodeMetadata(
        name = "stream-exec-lake-waterline-guard",
        version = 1,
        producedTransformations = StreamExecWaterlineGuard.TRANSFORMATION,
        minPlanVersion = FlinkVersion.v2_2,
        minStateVersion = FlinkVersion.v2_2)
public final class StreamExecWaterlineGuard extends ExecNodeBase<RowData>
        implements StreamExecNode<RowData>, SingleTransformationTranslator<RowData> {
    static final String TRANSFORMATION = "lake-waterline-guard";

    @JsonProperty("guard")
    private final GuardOperator.Spec spec;

    StreamExecWaterlineGuard(StreamPhysicalRel node, GuardOperator.Spec spec) {
        this(
                ExecNodeContext.newNodeId(),
                ExecNodeContext.newContext(StreamExecWaterlineGuard.class),
                new Configuration(),
                spec,
                List.of(InputProperty.DEFAULT),
                FlinkTypeFactory.toLogicalRowType(node.getRowType()),
                node.getRelDetailedDescription());
    }

    @JsonCreator
    public StreamExecWaterlineGuard(
            @JsonProperty(FIELD_NAME_ID) int id,
            @JsonProperty(FIELD_NAME_TYPE) ExecNodeContext context,
            @JsonProperty(FIELD_NAME_CONFIGURATION) ReadableConfig config,
            @JsonProperty("guard") GuardOperator.Spec spec,
            @JsonProperty(FIELD_NAME_INPUT_PROPERTIES) List<InputProperty> inputs,
            @JsonProperty(FIELD_NAME_OUTPUT_TYPE) RowType outputType,
            @JsonProperty(FIELD_NAME_DESCRIPTION) String description) {
        super(id, context, config, inputs, outputType, description);
        this.spec = spec;
    }

    @Override
    @SuppressWarnings("unchecked") // Every edge of a plan carries rows.
    protected Transformation<RowData> translateToPlanInternal(PlannerBase planner, ExecNodeConfig config) {
        Transformation<RowData> input =
                (Transformation<RowData>) getInputEdges().get(0).translateToPlan(planner);
        RowType type = (RowType) getOutputType();
        return ExecNodeUtil.createOneInputTransformation(
                input,
                createTransformationMeta(TRANSFORMATION, config),
                new GuardOperator(spec, type),
                InternalTypeInfo.of(type),
                input.getParallelism(),
                false);
    }
}
