package io.flinklake.write;

import java.util.Optional;
import org.apache.flink.table.data.RowData;
import org.apache.iceberg.FieldMetrics;
import org.apache.iceberg.parquet.TypeToMessageType;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.parquet.column.ColumnWriter;
import org.apache.parquet.io.api.Binary;

/** Writes one column of one file. */
abstract class LeafWriter extends FieldWriter {
    @SuppressWarnings("NullAway.Init") // Each row group sets it before its first row.
    ColumnWriter column;

    long nulls;
    long nans;

    /** The bytes of all string and binary values, and the most that one row has. */
    long valueBytes;

    long longestRow;
    private long rowBytes;

    private LeafWriter(InputField field, int definition) {
        super(field, definition);
    }

    static LeafWriter of(InputField field, int definition) {
        ValueReader reader = ValueReaders.of(field);
        if (reader instanceof ValueReader.OfLong whole) {
            return new WholeWriter(field, definition, whole);
        }
        if (reader instanceof ValueReader.OfDouble real) {
            return new RealWriter(field, definition, real);
        }
        ValueReader.Bytes bytes = (ValueReader.Bytes) reader;
        return new LeafWriter(field, definition) {
            @Override
            void writeValue(RowData row, int repetition) {
                Binary value = bytes.read(row);
                count(value.length(), repetition);
                column.write(value, repetition, definition);
            }
        };
    }

    final void count(int bytes, int repetition) {
        valueBytes += bytes;
        rowBytes = (repetition == 0 ? 0 : rowBytes) + bytes;
        longestRow = Math.max(longestRow, rowBytes);
    }

    @Override
    final void writeAbsent(int repetition, int level) {
        nulls++;
        count(0, repetition);
        column.writeNull(repetition, level);
    }

    /** The column's metrics, where those in the footer do not suffice. */
    Optional<FieldMetrics<?>> metrics() {
        return Optional.empty();
    }

    private static final class WholeWriter extends LeafWriter {
        private final ValueReader.OfLong reader;
        private final int bits;

        WholeWriter(InputField field, int definition, ValueReader.OfLong reader) {
            super(field, definition);
            this.reader = reader;
            Type type = field.stored().type();
            this.bits = switch (type.typeId()) {
                case BOOLEAN -> 1;
                case INTEGER, DATE -> Integer.SIZE;
                case DECIMAL ->
                    ((Types.DecimalType) type).precision() <= TypeToMessageType.DECIMAL_INT32_MAX_DIGITS
                            ? Integer.SIZE
                            : Long.SIZE;
                default -> Long.SIZE;
            };
        }

        @Override
        void writeValue(RowData row, int repetition) {
            long value = reader.read(row);
            if (bits == Long.SIZE) {
                column.write(value, repetition, definition);
            } else if (bits == Integer.SIZE) {
                column.write((int) value, repetition, definition);
            } else {
                column.write(value != 0, repetition, definition);
            }
        }
    }

    /**
     * Writes a FLOAT or DOUBLE column. It tracks the bounds itself, because Parquet's statistics widen a bound of zero
     * to cover both -0.0 and +0.0.
     */
    private static final class RealWriter extends LeafWriter {
        private final ValueReader.OfDouble reader;
        private final boolean single;
        private long numbers;
        private double least = Double.POSITIVE_INFINITY;
        private double greatest = Double.NEGATIVE_INFINITY;

        RealWriter(InputField field, int definition, ValueReader.OfDouble reader) {
            super(field, definition);
            this.reader = reader;
            this.single = field.stored().type().typeId() == Type.TypeID.FLOAT;
        }

        @Override
        void writeValue(RowData row, int repetition) {
            double value = reader.read(row);
            if (Double.isNaN(value)) {
                nans++;
            } else {
                numbers++;
                least = Math.min(least, value);
                greatest = Math.max(greatest, value);
            }
            if (single) {
                column.write((float) value, repetition, definition);
            } else {
                column.write(value, repetition, definition);
            }
        }

        @Override
        Optional<FieldMetrics<?>> metrics() {
            int id = field.stored().fieldId();
            long values = numbers + nans + nulls;
            if (numbers == 0) {
                return Optional.of(new FieldMetrics<>(id, values, nulls, nans));
            }
            return Optional.of(
                    single
                            ? new FieldMetrics<>(id, values, nulls, nans, (float) least, (float) greatest)
                            : new FieldMetrics<>(id, values, nulls, nans, least, greatest));
        }
    }
}
