package io.flinklake.source;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** Cuts off the splits that go to a reader in one message. */
public final class SplitBatcher {
    /** Flink's default limit on a message is 10 MiB, and the last split of a share may go past this. */
    private static final int ENOUGH_BYTES = 2 << 20;

    private SplitBatcher() {}

    /** Each call of {@code next} removes a split from those that are left, or gives null. */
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
