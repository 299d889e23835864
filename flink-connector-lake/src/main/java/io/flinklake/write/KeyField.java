package io.flinklake.write;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.data.RowData;
import org.apache.iceberg.NullOrder;
import org.apache.iceberg.SortDirection;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.transforms.UnknownTransform;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.parquet.io.api.Binary;
import org.jspecify.annotations.Nullable;

/** One field of a partition or of a sort order: a transform of a column, which may lie inside structs. */
final class KeyField {
    private final InputField[] path;
    private final int[] arities;
    private final ValueReader reader;
    private final Type sourceType;
    private final Type resultType;
    private int wholeBytes;

    /** Whether a decimal takes 16 bytes, whatever its precision. */
    private boolean widensDecimal;

    private final @Nullable Function<Object, Object> transform;
    private final SortDirection direction;
    private final NullOrder nullOrder;

    KeyField(
            List<InputField> fields,
            int sourceId,
            Transform<?, ?> transform,
            SortDirection direction,
            NullOrder nullOrder) {
        this.path = pathTo(sourceId, fields).toArray(InputField[]::new);
        if (path.length == 0 || transform instanceof UnknownTransform) {
            throw new ValidationException(("Cannot write to a table that is partitioned or sorted by %s of field %s:"
                            + " that is not supported. Change the table with the engine that made it.")
                    .formatted(transform, sourceId));
        }
        this.arities = Arrays.stream(path)
                .mapToInt(field -> field.declared().getChildren().size())
                .toArray();
        InputField source = path[path.length - 1];
        this.reader = ValueReaders.of(source);
        this.sourceType = source.stored().type();
        this.resultType = transform.getResultType(sourceType);
        this.wholeBytes = resultType.typeId().javaClass() == Integer.class ? Integer.BYTES : Long.BYTES;
        this.transform = transform.isIdentity() ? null : bind(transform, sourceType);
        this.direction = direction;
        this.nullOrder = nullOrder;
    }

    static KeyField ascending(List<InputField> fields, int sourceId, Transform<?, ?> transform) {
        return new KeyField(fields, sourceId, transform, SortDirection.ASC, NullOrder.NULLS_FIRST);
    }

    /** An ascending field whose encoding stays the same when the column's type is widened. */
    static KeyField portable(List<InputField> fields, int sourceId) {
        KeyField field = ascending(fields, sourceId, Transforms.identity());
        field.wholeBytes = Long.BYTES;
        field.widensDecimal = field.sourceType.typeId() == Type.TypeID.DECIMAL;
        return field;
    }

    void encode(RowData row, KeyBytes key) {
        RowData holder = holder(row);
        key.putUnsigned((holder == null) == (nullOrder == NullOrder.NULLS_FIRST) ? 0 : 1, 1);
        if (holder == null) {
            return;
        }
        int start = key.length;
        if (transform != null) {
            encodeResult(transform.apply(source(holder)), key);
        } else if (reader instanceof ValueReader.OfLong whole) {
            long value = whole.read(holder);
            if (widensDecimal) {
                key.putWide(ByteBuffer.allocate(Long.BYTES).putLong(0, value));
            } else {
                key.putSigned(value, wholeBytes);
            }
        } else if (reader instanceof ValueReader.OfDouble real) {
            key.putReal(real.read(holder));
        } else {
            encodeBytes(((ValueReader.Bytes) reader).read(holder).toByteBuffer(), key);
        }
        if (direction == SortDirection.DESC) {
            key.invertFrom(start);
        }
    }

    /** The transformed value, in the class that Iceberg uses for its type. */
    @Nullable
    Object value(RowData row) {
        RowData holder = holder(row);
        if (holder == null) {
            return null;
        }
        return transform == null ? source(holder) : transform.apply(source(holder));
    }

    private void encodeResult(Object result, KeyBytes key) {
        if (result instanceof Integer || result instanceof Long) {
            key.putSigned(((Number) result).longValue(), wholeBytes);
        } else {
            encodeBytes(Conversions.toByteBuffer(resultType, result), key);
        }
    }

    private void encodeBytes(ByteBuffer bytes, KeyBytes key) {
        if (resultType.typeId() == Type.TypeID.DECIMAL) {
            key.putWide(bytes);
        } else {
            key.putText(bytes);
        }
    }

    /**
     * Returns the row or struct that directly holds the source column, or null if the column or an enclosing struct is
     * NULL.
     */
    private @Nullable RowData holder(RowData row) {
        RowData holder = row;
        for (int i = 0; !path[i].isNull(holder); i++) {
            if (i == path.length - 1) {
                return holder;
            }
            holder = holder.getRow(path[i].position(), arities[i]);
        }
        return null;
    }

    private Object source(RowData holder) {
        if (reader instanceof ValueReader.OfLong whole) {
            long value = whole.read(holder);
            return switch (sourceType.typeId()) {
                case BOOLEAN -> value != 0;
                case INTEGER, DATE -> Integer.valueOf((int) value);
                case DECIMAL -> BigDecimal.valueOf(value, ((Types.DecimalType) sourceType).scale());
                default -> Long.valueOf(value);
            };
        }
        if (reader instanceof ValueReader.OfDouble real) {
            double value = real.read(holder);
            return sourceType.typeId() == Type.TypeID.FLOAT ? (Object) (float) value : (Object) value;
        }
        Binary bytes = ((ValueReader.Bytes) reader).read(holder);
        return sourceType.typeId() == Type.TypeID.STRING
                ? bytes.toStringUsingUTF8()
                : Conversions.fromByteBuffer(sourceType, ByteBuffer.wrap(bytes.getBytes()));
    }

    @SuppressWarnings("unchecked") // The source's values have the class that Iceberg uses for its type.
    private static Function<Object, Object> bind(Transform<?, ?> transform, Type type) {
        return ((Transform<Object, Object>) transform).bind(type);
    }

    private static List<InputField> pathTo(int id, List<InputField> fields) {
        for (InputField field : fields) {
            if (field.stored().fieldId() == id) {
                return List.of(field);
            }
            List<InputField> below = field.stored().type().isStructType() ? pathTo(id, field.children()) : List.of();
            if (!below.isEmpty()) {
                List<InputField> path = new ArrayList<>(below);
                path.add(0, field);
                return path;
            }
        }
        return List.of();
    }
}
