package io.flinklake.source;

import java.io.IOException;
import java.io.ObjectOutputStream;
import java.time.Duration;
import org.apache.flink.api.common.eventtime.NoWatermarksGenerator;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkGeneratorSupplier;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.streaming.api.environment.CheckpointConfig;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.ValidationException;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a reader's checkpoint behind the splits that it has been sent. Flink lets a checkpoint that starts unaligned
 * jump a task's queue. A split that waits there is then in neither the enumerator's state nor the reader's, and a restore
 * loses its rows. A checkpoint that only turns unaligned after a timeout keeps its place.
 */
public final class CheckpointOrder {
    private static final Duration SHORTEST_TIMEOUT = Duration.ofMillis(1);

    private CheckpointOrder() {}

    /**
     * Aligned checkpoints ignore the timeout, but a program may yet switch to unaligned ones.
     *
     * @return the strategy to give the source. It adds no watermarks, and refuses the job if the timeout is set back
     */
    public static <T> WatermarkStrategy<T> enableIn(StreamExecutionEnvironment environment) {
        CheckpointConfig checkpoints = environment.getCheckpointConfig();
        if (isTooShort(checkpoints.getAlignedCheckpointTimeout())) {
            checkpoints.setAlignedCheckpointTimeout(SHORTEST_TIMEOUT);
        }
        return new SubmissionCheck<>(checkpoints);
    }

    /** A session's own settings overwrite the environment's when a job is submitted. */
    public static void enableIn(ReadableConfig config) {
        if (config instanceof TableConfig session
                && session.getConfiguration()
                        .getOptional(CheckpointingOptions.ALIGNED_CHECKPOINT_TIMEOUT)
                        .filter(CheckpointOrder::isTooShort)
                        .isPresent()) {
            session.set(CheckpointingOptions.ALIGNED_CHECKPOINT_TIMEOUT, SHORTEST_TIMEOUT);
        }
    }

    private static boolean isTooShort(Duration timeout) {
        return timeout.compareTo(SHORTEST_TIMEOUT) < 0;
    }

    /** A reader cannot see its job's settings. The last point at which our code can is when the job is serialized. */
    private static final class SubmissionCheck<T> implements WatermarkStrategy<T> {
        private static final long serialVersionUID = 1L;

        private final transient @Nullable CheckpointConfig checkpoints;

        SubmissionCheck(CheckpointConfig checkpoints) {
            this.checkpoints = checkpoints;
        }

        @Override
        public WatermarkGenerator<T> createWatermarkGenerator(WatermarkGeneratorSupplier.Context context) {
            return new NoWatermarksGenerator<>();
        }

        private void writeObject(ObjectOutputStream out) throws IOException {
            if (checkpoints != null
                    && checkpoints.isCheckpointingEnabled()
                    && checkpoints.isUnalignedCheckpointsEnabled()
                    && isTooShort(checkpoints.getAlignedCheckpointTimeout())) {
                throw new ValidationException(
                        "Cannot read a lake table with checkpoints that start unaligned: a restore could lose rows. Set '%s' to 1 ms or more."
                                .formatted(CheckpointingOptions.ALIGNED_CHECKPOINT_TIMEOUT.key()));
            }
            out.defaultWriteObject();
        }
    }
}
