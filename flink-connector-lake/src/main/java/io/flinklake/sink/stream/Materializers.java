package io.flinklake.sink.stream;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.List;
import java.util.function.Consumer;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.api.transformations.UnionTransformation;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.operators.sink.SinkUpsertMaterializer;

/**
 * Adjusts or removes the materializer in front of a lake sink. Flink creates that operator together with the sink,
 * after every node of the plan has been translated, so only the sink gets to see it.
 */
public final class Materializers {
    private static final Cache<Transformation<?>, Consumer<OneInputTransformation<?, ?>>> ADJUSTMENTS =
            Caffeine.newBuilder().executor(Runnable::run).weakKeys().build();

    private Materializers() {}

    /** Returns a stand-in for a sink's input, which adds nothing to the job. If a materializer gets to read it, that is adjusted. */
    public static <T> Transformation<T> onReading(
            Transformation<T> input, Consumer<OneInputTransformation<?, ?>> adjustment) {
        Transformation<T> marked = new UnionTransformation<>(List.of(input));
        ADJUSTMENTS.put(marked, adjustment);
        return marked;
    }

    /**
     * Returns a sink's input without its materializer. A merge engine must see every change as it comes, whereas a materializer
     * drops the deletes of rows that it has not seen, and holds each key's rows in state.
     */
    @SuppressWarnings("unchecked") // A materializer reads rows.
    static DataStream<RowData> bypass(DataStream<RowData> sinkInput) {
        if (!(sinkInput.getTransformation() instanceof OneInputTransformation<?, ?> last && isMaterializer(last))) {
            return sinkInput;
        }
        Transformation<?> rows = last.getInputs().get(0);
        rows = rows instanceof PartitionTransformation ? rows.getInputs().get(0) : rows;
        return new DataStream<>(sinkInput.getExecutionEnvironment(), (Transformation<RowData>) rows);
    }

    static void adjustBefore(Transformation<?> sinkInput) {
        OneInputTransformation<?, ?> materializer = null;
        Transformation<?> step = sinkInput;
        for (;
                step instanceof OneInputTransformation || step instanceof PartitionTransformation;
                step = step.getInputs().get(0)) {
            if (step instanceof OneInputTransformation<?, ?> operator && isMaterializer(operator)) {
                materializer = operator;
            }
        }

        Consumer<OneInputTransformation<?, ?>> adjustment = ADJUSTMENTS.getIfPresent(step);
        if (materializer != null && adjustment != null && isLegacy(materializer)) {
            adjustment.accept(materializer);
        }
    }

    private static boolean isMaterializer(OneInputTransformation<?, ?> step) {
        return step.getOperatorFactory() instanceof SimpleOperatorFactory<?> factory
                && factory.getOperator().getClass().getName().startsWith(SinkUpsertMaterializer.class.getName());
    }

    private static boolean isLegacy(OneInputTransformation<?, ?> materializer) {
        return materializer.getOperator().getClass() == SinkUpsertMaterializer.class;
    }
}
