package io.flinklake.planner.waterline.node;

import io.flinklake.retention.EvictingOperator;
import io.flinklake.sink.stream.Materializers;
import java.lang.reflect.Field;
import java.util.List;
import org.apache.flink.FlinkVersion;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.annotation.JsonCreator;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.annotation.JsonProperty;
import org.apache.flink.streaming.api.operators.StreamOperatorFactory;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.delegation.PlannerBase;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNodeBase;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNodeConfig;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNodeContext;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNodeMetadata;
import org.apache.flink.table.planner.plan.nodes.exec.InputProperty;
import org.apache.flink.table.planner.plan.nodes.exec.stream.StreamExecNode;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalRel;
import org.apache.flink.table.types.logical.RowType;

/** Wraps an {@link EvictingOperator} around the ChangelogNormalize below this node, or around the sink materializer above it. It adds no operator to the job. */
@ExecNodeMetadata(
        name = "stream-exec-lake-eviction",
        version = 1,
        minPlanVersion = FlinkVersion.v2_2,
        minStateVersion = FlinkVersion.v2_2)
public final class StreamExecEviction extends ExecNodeBase<RowData> implements StreamExecNode<RowData> {

    @JsonProperty("eviction")
    private final EvictingOperator.Spec spec;

    StreamExecEviction(StreamPhysicalRel node, EvictingOperator.Spec spec) {
        this(
                ExecNodeContext.newNodeId(),
                ExecNodeContext.newContext(StreamExecEviction.class),
                new Configuration(),
                spec,
                List.of(InputProperty.DEFAULT),
                FlinkTypeFactory.toLogicalRowType(node.getRowType()),
                node.getRelDetailedDescription());
    }

    @JsonCreator
    public StreamExecEviction(
            @JsonProperty(FIELD_NAME_ID) int id,
            @JsonProperty(FIELD_NAME_TYPE) ExecNodeContext context,
            @JsonProperty(FIELD_NAME_CONFIGURATION) ReadableConfig config,
            @JsonProperty("eviction") EvictingOperator.Spec spec,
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
        if (spec.kind() == EvictingOperator.Kind.MATERIALIZE) {
            return Materializers.onReading(input, materializer -> wrap(materializer, type));
        }
        wrap((OneInputTransformation<?, ?>) input, type);
        return input;
    }

    @SuppressWarnings("unchecked") // Every operator of a plan emits rows.
    private void wrap(OneInputTransformation<?, ?> flinks, RowType type) {
        if (flinks.getOperatorFactory() instanceof EvictingOperator.Factory) {
            return;
        }
        try {
            Field factory = OneInputTransformation.class.getDeclaredField("operatorFactory");
            factory.setAccessible(true);
            factory.set(
                    flinks,
                    new EvictingOperator.Factory(
                            (StreamOperatorFactory<RowData>) flinks.getOperatorFactory(), spec, type));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Cannot replace the operator of " + flinks.getName(), e);
        }
    }
}
