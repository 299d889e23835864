package io.flinklake.write;

import static java.util.Objects.requireNonNull;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * Converts values from their declared types to the lossless Flink types of their stored fields (see
 * {@code FlinkTypes.exact}), giving the same values that the file writer would store.
 */
public final class StoredForm {
    private StoredForm() {}

    /**
     * Returns a getter that reads the field from an input row and converts it. An omitted field yields its write
     * default.
     */
    public static RowData.FieldGetter of(InputField field) {
        RowData.FieldGetter present = ofPresent(field);
        return row -> field.isNull(row) ? null : present.getFieldOrNull(row);
    }

    private static RowData.FieldGetter ofPresent(InputField field) {
        List<RowData.FieldGetter> parts =
                field.children().stream().map(StoredForm::of).toList();
        int at = field.position();
        return switch (field.stored().type().typeId()) {
            case STRUCT ->
                row -> {
                    RowData struct =
                            row.getRow(at, field.declared().getChildren().size());
                    return GenericRowData.of(parts.stream()
                            .map(part -> part.getFieldOrNull(struct))
                            .toArray());
                };
            case LIST -> row -> elements(row.getArray(at), parts.get(0));
            case MAP ->
                row -> new Pairs(
                        elements(row.getMap(at).keyArray(), parts.get(0)),
                        elements(row.getMap(at).valueArray(), parts.get(1)));
            default -> ofPrimitive(field, ValueReaders.of(field));
        };
    }

    private static ArrayData elements(ArrayData values, RowData.FieldGetter element) {
        ElementRow view = new ElementRow();
        return new GenericArrayData(IntStream.range(0, values.size())
                .mapToObj(i -> element.getFieldOrNull(view.at(values, i)))
                .toArray());
    }

    private static RowData.FieldGetter ofPrimitive(InputField field, ValueReader reader) {
        Type type = field.stored().type();
        if (reader instanceof ValueReader.OfDouble real) {
            return type.equals(Types.FloatType.get()) ? row -> (float) real.read(row) : real::read;
        }
        if (reader instanceof ValueReader.OfLong whole) {
            return switch (type.typeId()) {
                case BOOLEAN -> row -> whole.read(row) != 0;
                case INTEGER, DATE -> row -> (int) whole.read(row);
                case TIMESTAMP -> row -> timestamp(whole.read(row), 1000);
                case TIMESTAMP_NANO -> row -> timestamp(whole.read(row), 1_000_000);
                case DECIMAL -> row -> decimal(BigInteger.valueOf(whole.read(row)), (Types.DecimalType) type);
                default -> whole::read;
            };
        }
        ValueReader.Bytes bytes = (ValueReader.Bytes) reader;
        return switch (type.typeId()) {
            case STRING -> row -> StringData.fromBytes(bytes.read(row).getBytes());
            case DECIMAL -> row -> decimal(new BigInteger(bytes.read(row).getBytes()), (Types.DecimalType) type);
            default -> row -> bytes.read(row).getBytes();
        };
    }

    private static TimestampData timestamp(long units, int unitsPerMilli) {
        return TimestampData.fromEpochMillis(
                Math.floorDiv(units, unitsPerMilli), Math.floorMod(units, unitsPerMilli) * (1_000_000 / unitsPerMilli));
    }

    private static DecimalData decimal(BigInteger unscaled, Types.DecimalType type) {
        return requireNonNull(
                DecimalData.fromBigDecimal(new BigDecimal(unscaled, type.scale()), type.precision(), type.scale()));
    }

    /** Keeps the entries in their order, which a hash map would not. */
    private record Pairs(ArrayData keyArray, ArrayData valueArray) implements MapData {
        @Override
        public int size() {
            return keyArray.size();
        }
    }
}
