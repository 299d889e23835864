package io.flinklake.scan.file;

import io.flinklake.parquet.convert.Conversion;
import io.flinklake.parquet.convert.ValueException;
import io.flinklake.parquet.decode.PlainDecoders;
import io.flinklake.parquet.format.Annotation;
import io.flinklake.parquet.format.PhysicalType;
import io.flinklake.parquet.format.SchemaNode;
import io.flinklake.value.SortableValue;
import io.flinklake.vector.LeafVector;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.UUID;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;
import org.jspecify.annotations.Nullable;

/**
 * Converts values in Iceberg's single-value encoding: bounds, partition values and defaults. That encoding is
 * Parquet's plain one, so they take the same conversion as the column's own values.
 */
final class StoredValues {
    private StoredValues() {}

    static @Nullable SortableValue encode(Type type, @Nullable Object value) {
        return value == null ? null : SortableValue.of(ByteBuffers.toByteArray(Conversions.toByteBuffer(type, value)));
    }

    /** Converts an encoded value to the declared type. Throws {@link ValueException} if that type cannot hold it. */
    static @Nullable SortableValue convert(Type type, @Nullable SortableValue stored, LogicalType declared) {
        if (stored == null) {
            return null;
        }
        SchemaNode node = asParquet(type, stored.asBytes().length);
        Conversion conversion = io.flinklake.parquet.convert.Conversions.between(node, declared);
        LeafVector value = PlainDecoders.readBounds(node, List.of(stored.asBytes()));
        if (conversion == null || value == null) {
            throw new ValueException("the value " + stored + " of type " + type + " is no " + declared);
        }
        return conversion.apply(value).sortableValue(0);
    }

    /** Converts a bound. Returns null if it is absent, or out of the declared type's range. */
    static @Nullable SortableValue bound(Type type, @Nullable ByteBuffer stored, LogicalType declared) {
        try {
            return stored == null ? null : convert(type, SortableValue.of(ByteBuffers.toByteArray(stored)), declared);
        } catch (ValueException e) {
            return null;
        }
    }

    /**
     * Describes an encoded value as a Parquet column. The physical type follows the value's length, since a four-byte
     * value may predate the column's promotion to a wider type.
     */
    private static SchemaNode asParquet(Type type, int length) {
        PhysicalType integer = length == Integer.BYTES ? PhysicalType.INT32 : PhysicalType.INT64;
        return switch (type.typeId()) {
            case BOOLEAN -> node(PhysicalType.BOOLEAN, 0, Annotation.Kind.NONE, 0);
            case INTEGER, LONG -> number(integer, Annotation.Kind.NONE, 0);
            case FLOAT, DOUBLE ->
                number(length == Float.BYTES ? PhysicalType.FLOAT : PhysicalType.DOUBLE, Annotation.Kind.NONE, 0);
            case DATE, TIMESTAMP, TIMESTAMP_NANO ->
                integer == PhysicalType.INT32
                        ? number(integer, Annotation.Kind.DATE, 0)
                        : number(integer, Annotation.Kind.TIMESTAMP, type.typeId() == Type.TypeID.TIMESTAMP ? 6 : 9);
            case TIME -> number(PhysicalType.INT64, Annotation.Kind.TIME, 6);
            case DECIMAL ->
                node(PhysicalType.BYTE_ARRAY, 0, Annotation.Kind.DECIMAL, ((Types.DecimalType) type).scale());
            case UUID -> node(PhysicalType.FIXED_LEN_BYTE_ARRAY, 16, Annotation.Kind.UUID, 0);
            default -> node(PhysicalType.BYTE_ARRAY, 0, Annotation.Kind.NONE, 0);
        };
    }

    private static SchemaNode number(PhysicalType physical, Annotation.Kind kind, int scale) {
        return node(physical, physical == PhysicalType.INT32 || physical == PhysicalType.FLOAT ? 4 : 8, kind, scale);
    }

    private static SchemaNode node(PhysicalType physical, int width, Annotation.Kind kind, int scale) {
        Annotation annotation = new Annotation(kind, 0, scale);
        return new SchemaNode(
                "",
                SchemaNode.NO_ID,
                false,
                SchemaNode.Levels.ROOT,
                new SchemaNode.Storage(physical, width, 0),
                annotation,
                List.of());
    }
}
