package io.flinklake.read;

import io.flinklake.predicate.ColumnRef;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * An aggregate of which the source emits partial results.
 *
 * @param column null for {@code COUNT(*)}
 */
public record Summary(Kind kind, @Nullable ColumnRef column) implements Serializable {
    public enum Kind {
        COUNT,
        MIN,
        MAX
    }
}
