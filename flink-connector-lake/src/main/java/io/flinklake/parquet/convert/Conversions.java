package io.flinklake.parquet.convert;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.flinklake.parquet.format.Annotation;
import io.flinklake.parquet.format.PhysicalType;
import io.flinklake.parquet.format.SchemaNode;
import io.flinklake.value.SortableValue;
import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LeafVector;
import java.util.HexFormat;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * Decides which stored types can be read as which SQL types. Times and timestamps may be truncated; every other
 * conversion is exact.
 */
public final class Conversions {
    private Conversions() {}

    /** The conversion from a stored column to a SQL type, or null if the column cannot be read as that type. */
    public static @Nullable Conversion between(SchemaNode leaf, LogicalType type) {
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> leaf.type() == PhysicalType.BOOLEAN ? Conversion.IDENTITY : null;
            case TINYINT, SMALLINT, INTEGER, DECIMAL -> ExactNumbers.between(leaf, type);
            case BIGINT ->
                leaf.kind() == Annotation.Kind.TIME ? Times.microsOfDay(leaf, type) : ExactNumbers.between(leaf, type);
            case FLOAT, DOUBLE -> FloatingPoints.between(leaf, type);
            case CHAR, VARCHAR -> leaf.kind() == Annotation.Kind.UUID ? uuidText(leaf) : bytes(leaf);
            case BINARY, VARBINARY ->
                leaf.type().isBytes() && (leaf.kind() == Annotation.Kind.UUID || leaf.kind() == Annotation.Kind.OPAQUE)
                        ? Conversion.IDENTITY
                        : bytes(leaf);
            case DATE,
                    TIME_WITHOUT_TIME_ZONE,
                    TIMESTAMP_WITHOUT_TIME_ZONE,
                    TIMESTAMP_WITH_LOCAL_TIME_ZONE,
                    INTERVAL_YEAR_MONTH,
                    INTERVAL_DAY_TIME -> Times.between(leaf, type);
            default -> null;
        };
    }

    /**
     * The conversion for a column of any stored type that the footer says is entirely NULL. It throws the given error
     * if it finds a value after all.
     */
    public static Conversion onlyNulls(LogicalType type, Supplier<ValueException> mismatch) {
        return stored -> {
            if (IntStream.range(0, stored.size()).anyMatch(i -> !stored.isNullAt(i))) {
                throw mismatch.get();
            }
            return LeafVector.constant(type, null, stored.size());
        };
    }

    private static @Nullable Conversion bytes(SchemaNode leaf) {
        boolean isText = leaf.kind() == Annotation.Kind.NONE || leaf.kind() == Annotation.Kind.STRING;
        return isText && leaf.type().isBytes() && leaf.type() != PhysicalType.INT96 ? Conversion.IDENTITY : null;
    }

    private static @Nullable Conversion uuidText(SchemaNode leaf) {
        return leaf.width() == 16 ? new UuidText() : null;
    }

    /** Formats UUIDs as text. That preserves their order, as lower-case hexadecimal digits sort like the bytes. */
    private static final class UuidText implements Conversion {
        private static final int LENGTH = 36;
        private static final HexFormat HEX = HexFormat.of();

        @Override
        public LeafVector apply(LeafVector stored) {
            BytesVector uuids = (BytesVector) stored;
            BytesVector texts = BytesVector.ofWidth(LENGTH, uuids.size());
            byte[] out = texts.data();
            for (int i = 0; i < uuids.size(); i++) {
                int at = texts.start(i);
                for (int b = 0; b < uuids.length(i); b++) {
                    if (b == 4 || b == 6 || b == 8 || b == 10) {
                        out[at++] = '-';
                    }
                    out[at++] = (byte) HEX.toHighHexDigit(uuids.data()[uuids.start(i) + b]);
                    out[at++] = (byte) HEX.toLowHexDigit(uuids.data()[uuids.start(i) + b]);
                }
            }
            texts.addNullsOf(uuids);
            return texts;
        }

        @Override
        public @Nullable SortableValue invert(SortableValue key) {
            String digits = new String(key.asBytes(), UTF_8).replace("-", "");
            return digits.length() == 32 && digits.chars().allMatch(HexFormat::isHexDigit)
                    ? SortableValue.of(HEX.parseHex(digits))
                    : null;
        }
    }
}
