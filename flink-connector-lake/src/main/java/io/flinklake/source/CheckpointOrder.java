package io.flinklake.source;

import java.time.Duration;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.streaming.api.environment.CheckpointConfig;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.TableConfig;

/**
 * Keeps a reader's checkpoint behind the splits that it has been sent. Flink lets a checkpoint that starts unaligned
 * jump a task's queue. A split that waits there is then in neither the enumerator's state nor the reader's, and a restore
 * loses its rows. A checkpoint that only turns unaligned after a timeout keeps its place.
 */
public final class CheckpointOrder {
    private static final Duration SHORTEST_TIMEOUT = Duration.ofMillis(1);

    private CheckpointOrder() {}

    /** Aligned checkpoints ignore the timeout, but a program may yet switch to unaligned ones. */
    public static void keepIn(StreamExecutionEnvironment environment) {
        CheckpointConfig checkpoints = environment.getCheckpointConfig();
        if (isTooShort(checkpoints.getAlignedCheckpointTimeout())) {
            checkpoints.setAlignedCheckpointTimeout(SHORTEST_TIMEOUT);
        }
    }

    /** A session's own settings overwrite the environment's when a job is submitted. */
    public static void keepIn(ReadableConfig config) {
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
}
