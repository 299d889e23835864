package io.flinklake.source;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** Collects the batch of splits that is sent to a reader in one RPC message. */
public final class SplitBatcher {
    /**
     * A batch ends once it reaches this size. Its last split may exceed it, so it is well below Flink's default message
     * limit of 10 MiB.
     */
    private static final int ENOUGH_BYTES = 2 << 20;

    private SplitBatcher() {}

    /**
     * Takes at most {@code most} splits, or fewer if the batch reaches its size limit.
     *
     * @param next removes and returns the next pending split, or returns null if there is none
     * @param weight estimates a split's serialized size in bytes
     */
    public static <S> List<S> take(Supplier<@Nullable S> next, int most, ToIntFunction<S> weight) {
        List<S> share = new ArrayList<>();
        for (long bytes = 0; share.size() < most && bytes < ENOUGH_BYTES; ) {
            S split = next.get();
            if (split == null) {
                break;
            }
            share.add(split);
            bytes += weight.applyAsInt(split);
        }
        return share;
    }
}
