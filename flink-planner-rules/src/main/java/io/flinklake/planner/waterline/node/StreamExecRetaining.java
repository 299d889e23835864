package io.flinklake.planner.waterline.node;

import io.flinklake.retention.JoinOperator;
import io.flinklake.retention.MiniBatch;
import io.flinklake.retention.RetainingOperator;
import io.flinklake.retention.Retention;
import io.flinklake.table.options.LakeJobOptions;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntFunction;
import org.apache.calcite.rel.core.Join;
import org.apache.flink.FlinkVersion;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.annotation.JsonCreator;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.annotation.JsonInclude;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.annotation.JsonProperty;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.streaming.api.transformations.TwoInputTransformation;
import org.apache.flink.table.api.config.ExecutionConfigOptions;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.delegation.PlannerBase;
import org.apache.flink.table.planner.hint.StateTtlHint;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNodeBase;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNodeConfig;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNodeContext;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNodeMetadata;
import org.apache.flink.table.planner.plan.nodes.exec.InputProperty;
import org.apache.flink.table.planner.plan.nodes.exec.SingleTransformationTranslator;
import org.apache.flink.table.planner.plan.nodes.exec.stream.StreamExecNode;
import org.apache.flink.table.planner.plan.nodes.exec.utils.ExecNodeUtil;
import org.apache.flink.table.planner.plan.nodes.exec.utils.TransformationMetadata;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalGroupAggregate;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalRel;
import org.apache.flink.table.planner.plan.utils.KeySelectorUtil;
import org.apache.flink.table.planner.plan.utils.MinibatchUtil;
import org.apache.flink.table.planner.utils.ShortcutUtils;
import org.apache.flink.table.runtime.keyselector.RowDataKeySelector;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Runs any of our operators that a {@link Retention} bounds. */
@ExecNodeMetadata(
        name = "stream-exec-lake-retaining",
        version = 1,
        producedTransformations = StreamExecRetaining.TRANSFORMATION,
        minPlanVersion = FlinkVersion.v2_2,
        minStateVersion = FlinkVersion.v2_2)
public final class StreamExecRetaining extends ExecNodeBase<RowData>
        implements StreamExecNode<RowData>, SingleTransformationTranslator<RowData> {
    static final String TRANSFORMATION = "lake-retaining";

    @JsonProperty("retention")
    private final Retention retention;

    @JsonProperty("operator")
    private final Shape shape;

    /** Null if the state has no TTL. */
    @JsonProperty("stateTtlMillis")
    @JsonInclude(JsonInclude.Include.NON_NULL)
    private final @Nullable Long ttlMillis;

    StreamExecRetaining(StreamPhysicalRel node, Retention retention, Shape shape) {
        this(
                ExecNodeContext.newNodeId(),
                ExecNodeContext.newContext(StreamExecRetaining.class),
                new Configuration(),
                retention,
                shape,
                ttlOf(node),
                Collections.nCopies(node.getInputs().size(), InputProperty.DEFAULT),
                FlinkTypeFactory.toLogicalRowType(node.getRowType()),
                node.getRelDetailedDescription());
    }

    @JsonCreator
    public StreamExecRetaining(
            @JsonProperty(FIELD_NAME_ID) int id,
            @JsonProperty(FIELD_NAME_TYPE) ExecNodeContext context,
            @JsonProperty(FIELD_NAME_CONFIGURATION) ReadableConfig config,
            @JsonProperty("retention") Retention retention,
            @JsonProperty("operator") Shape shape,
            @JsonProperty("stateTtlMillis") @Nullable Long ttlMillis,
            @JsonProperty(FIELD_NAME_INPUT_PROPERTIES) List<InputProperty> inputs,
            @JsonProperty(FIELD_NAME_OUTPUT_TYPE) RowType outputType,
            @JsonProperty(FIELD_NAME_DESCRIPTION) String description) {
        super(id, context, config, inputs, outputType, description);
        this.retention = retention;
        this.shape = shape;
        this.ttlMillis = ttlMillis;
    }

    /** The TTL of a hint, or else of the session. A join keeps both sides of a key for the longer of their two. */
    private static @Nullable Long ttlOf(StreamPhysicalRel node) {
        long session =
                ShortcutUtils.unwrapTableConfig(node).getIdleStateRetention().toMillis();
        long millis = session;
        if (node instanceof StreamPhysicalGroupAggregate aggregate) {
            millis =
                    Objects.requireNonNullElse(StateTtlHint.getStateTtlFromHintOnSingleRel(aggregate.hints()), session);
        } else if (node instanceof Join join) {
            Map<Integer, Long> hinted = StateTtlHint.getStateTtlFromHintOnBiRel(join.getHints());
            long left = hinted.getOrDefault(0, session);
            long right = hinted.getOrDefault(1, session);
            millis = Math.min(left, right) == 0 ? 0 : Math.max(left, right);
        }
        return millis == 0 ? null : millis;
    }

    @Override
    protected String getSimplifiedName() {
        return shape.operatorName();
    }

    @Override
    @SuppressWarnings("unchecked") // Every edge of a plan carries rows.
    protected Transformation<RowData> translateToPlanInternal(PlannerBase planner, ExecNodeConfig config) {
        List<Transformation<RowData>> inputs = getInputEdges().stream()
                .map(edge -> (Transformation<RowData>) edge.translateToPlan(planner))
                .toList();
        List<RowType> types = getInputEdges().stream()
                .map(edge -> (RowType) edge.getOutputType())
                .toList();
        Shape.Context context = new Shape.Context(planner, config, types, (RowType) getOutputType());
        RetainingOperator operator = shape.operator(
                new RetainingOperator.Setup(
                        retention,
                        config.get(LakeJobOptions.RETENTION_CACHE).getBytes(),
                        Objects.requireNonNullElse(ttlMillis, 0L),
                        MinibatchUtil.isMiniBatchEnabled(config)
                                ? new MiniBatch.Spec(
                                        MinibatchUtil.miniBatchSize(config),
                                        config.get(ExecutionConfigOptions.TABLE_EXEC_MINIBATCH_ALLOW_LATENCY),
                                        context.output())
                                : null),
                context);
        IntFunction<RowDataKeySelector> keys = input -> KeySelectorUtil.getRowDataSelector(
                context.loader(),
                shape.keyOf(input).stream().mapToInt(field -> field).toArray(),
                InternalTypeInfo.of(types.get(input)));
        RowDataKeySelector key = keys.apply(0);
        TransformationMetadata names = createTransformationMeta(TRANSFORMATION, config);
        TypeInformation<RowData> output = InternalTypeInfo.of(context.output());
        int parallelism = inputs.get(0).getParallelism();

        if (operator instanceof JoinOperator join) {
            TwoInputTransformation<RowData, RowData, RowData> both = ExecNodeUtil.createTwoInputTransformation(
                    inputs.get(0), inputs.get(1), names, join, output, parallelism, false);
            both.setStateKeySelectors(key, keys.apply(1));
            both.setStateKeyType(key.getProducedType());
            return both;
        }
        OneInputTransformation<RowData, RowData> one =
                ExecNodeUtil.createOneInputTransformation(inputs.get(0), names, operator, output, parallelism, false);
        one.setStateKeySelector(key);
        one.setStateKeyType(key.getProducedType());
        return one;
    }
}
