package io.flinklake.parquet.convert;

import io.flinklake.value.SortableValue;
import io.flinklake.vector.LeafVector;
import org.jspecify.annotations.Nullable;

/**
 * Turns a column's stored values into the {@link Keys keys} of a SQL type. Values, dictionaries and bounds all pass
 * through it. Converted bounds still bound the converted values, unless {@link #keepsBounds} denies it.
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

    /** May change a vector of longs in place. Throws {@link ValueException} for a value that the type cannot hold. */
    LeafVector apply(LeafVector stored);

    /** The one stored value that could convert to the key; null if several could, or that is not known. */
    default @Nullable SortableValue invert(SortableValue key) {
        return null;
    }

    /** False if values between these stored bounds may change their order. */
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
