package io.flinklake.benchmark.keys;

import io.flinklake.benchmark.SplitMix;
import java.util.Locale;
import java.util.UUID;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;

/** What the primary keys of a table look like. */
enum KeyKind {
    /** Random 32-character strings. */
    UUID,
    RANDOM_INTEGERS,
    /** Integers that grow with each new row. */
    SORTED_INTEGERS;

    String id() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    String sqlType() {
        return this == UUID ? "STRING" : "BIGINT";
    }

    TypeInformation<?> type() {
        return this == UUID ? Types.STRING : Types.LONG;
    }

    /** The key with a number. Different numbers give different keys. */
    Object key(long number) {
        return switch (this) {
            case UUID -> SplitMix.hex(number);
            case RANDOM_INTEGERS -> SplitMix.of(number);
            case SORTED_INTEGERS -> number;
        };
    }
}
