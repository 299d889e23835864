package io.flinklake.parquet.convert;

import io.flinklake.value.SortableValue;
import io.flinklake.vector.LeafVector;
import org.jspecify.annotations.Nullable;

/**
 * Turns a column's stored values into the {@link SortableValue sortable values} of a SQL type. Values, dictionaries and
 * bounds all pass through it. Converted bounds still bound the converted values, unless {@link #keepsBounds} is false.
 */
public interface Conversion {
    Conversion IDENTITY = new Conversion() {
        @Override
        public LeafVector apply(LeafVector stored) {
            return stored;
        }

        @Override
        public SortableValue invert(SortableValue key) {
            return key;
        }
    };

    /**
     * Converts a vector, and may overwrite a vector of longs in place. Throws {@link ValueException} for a value that
     * the type cannot hold.
     */
    LeafVector apply(LeafVector stored);

    /** The only stored value that could convert to the given value; null if several could, or if that is unknown. */
    default @Nullable SortableValue invert(SortableValue key) {
        return null;
    }

    /** Whether these stored bounds stay valid after conversion. False if the values between them may be reordered. */
    default boolean keepsBounds(LeafVector stored) {
        return true;
    }

    default Conversion then(Conversion next) {
        Conversion first = this;
        return new Conversion() {
            @Override
            public LeafVector apply(LeafVector stored) {
                return next.apply(first.apply(stored));
            }

            @Override
            public @Nullable SortableValue invert(SortableValue key) {
                SortableValue between = next.invert(key);
                return between == null ? null : first.invert(between);
            }
        };
    }
}
