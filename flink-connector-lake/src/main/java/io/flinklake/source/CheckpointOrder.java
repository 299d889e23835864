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
 * Keeps a checkpoint from overtaking the splits that have been sent to a reader. Flink lets a checkpoint that starts
 * unaligned jump ahead in a task's mailbox. A split that is waiting there is then in neither the enumerator's state nor
 * the reader's, and a restore loses its rows. A checkpoint that only turns unaligned after a timeout keeps its place,
 * so this class enforces a timeout of at least 1 ms.
 */
public final class CheckpointOrder {
    private static final Duration SHORTEST_TIMEOUT = Duration.ofMillis(1);

    private CheckpointOrder() {}

    /**
     * Raises the environment's aligned checkpoint timeout to at least 1 ms. It does so even for aligned checkpoints,
     * which ignore the timeout, because the program may still switch to unaligned ones.
     *
     * @return the watermark strategy to give the source. It adds no watermarks, and refuses the job at submission if
     *     the timeout has been lowered again
     */
    public static <T> WatermarkStrategy<T> enableIn(StreamExecutionEnvironment environment) {
        CheckpointConfig checkpoints = environment.getCheckpointConfig();
        if (isTooShort(checkpoints.getAlignedCheckpointTimeout())) {
            checkpoints.setAlignedCheckpointTimeout(SHORTEST_TIMEOUT);
        }
        return new SubmissionCheck<>(checkpoints);
    }

    /**
     * Raises the timeout in the session's configuration too, because that overrides the environment's settings when a
     * job is submitted.
     */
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

    /**
     * Checks the checkpoint settings when the job is serialized. That is the last point at which our code can see them,
     * since a source reader has no access to its job's settings.
     */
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
