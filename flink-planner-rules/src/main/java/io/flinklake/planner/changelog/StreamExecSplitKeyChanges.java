package io.flinklake.planner.changelog;

import io.flinklake.source.changelog.ChangelogToUpsertOperator;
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

/** Runs a {@link ChangelogToUpsertOperator}. */
@ExecNodeMetadata(
        name = "stream-exec-lake-split-key-changes",
        version = 1,
        producedTransformations = StreamExecSplitKeyChanges.TRANSFORMATION,
        minPlanVersion = FlinkVersion.v2_2,
        minStateVersion = FlinkVersion.v2_2)
public final class StreamExecSplitKeyChanges extends ExecNodeBase<RowData>
        implements StreamExecNode<RowData>, SingleTransformationTranslator<RowData> {
    static final String TRANSFORMATION = "lake-split-key-changes";

    @JsonProperty("key")
    private final int[] key;

    StreamExecSplitKeyChanges(StreamPhysicalRel node, int[] key) {
        this(
                ExecNodeContext.newNodeId(),
                ExecNodeContext.newContext(StreamExecSplitKeyChanges.class),
                new Configuration(),
                key,
                List.of(InputProperty.DEFAULT),
                FlinkTypeFactory.toLogicalRowType(node.getRowType()),
                node.getRelDetailedDescription());
    }

    @JsonCreator
    public StreamExecSplitKeyChanges(
            @JsonProperty(FIELD_NAME_ID) int id,
            @JsonProperty(FIELD_NAME_TYPE) ExecNodeContext context,
            @JsonProperty(FIELD_NAME_CONFIGURATION) ReadableConfig config,
            @JsonProperty("key") int[] key,
            @JsonProperty(FIELD_NAME_INPUT_PROPERTIES) List<InputProperty> inputs,
            @JsonProperty(FIELD_NAME_OUTPUT_TYPE) RowType outputType,
            @JsonProperty(FIELD_NAME_DESCRIPTION) String description) {
        super(id, context, config, inputs, outputType, description);
        this.key = key;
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
                new ChangelogToUpsertOperator(type, key),
                InternalTypeInfo.of(type),
                input.getParallelism(),
                false);
    }
}
