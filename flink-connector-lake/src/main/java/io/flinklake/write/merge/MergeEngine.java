package io.flinklake.write.merge;

import java.util.Locale;

/** How a change is combined with the row that has its primary key. */
public enum MergeEngine {
    DEDUPLICATE,
    FIRST_ROW,
    PARTIAL_UPDATE,
    AGGREGATION;

    /** Whether a change sets single columns, and so need not bring a whole row. */
    public boolean mergesColumns() {
        return this == PARTIAL_UPDATE || this == AGGREGATION;
    }

    /** Returns the option value's spelling. Flink parses an enum option by comparing with this text. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
