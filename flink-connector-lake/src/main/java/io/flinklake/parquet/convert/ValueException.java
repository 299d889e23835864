package io.flinklake.parquet.convert;

import org.apache.flink.table.types.logical.LogicalType;

/** A valid stored value that the column's declared type cannot hold. The catcher adds the file and column names. */
public final class ValueException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public ValueException(String message) {
        super(message);
    }

    static ValueException outOfRange(Object value, LogicalType type) {
        return new ValueException(
                "the value " + value + " does not fit in " + type + ". Declare the column with a wider type");
    }
}
