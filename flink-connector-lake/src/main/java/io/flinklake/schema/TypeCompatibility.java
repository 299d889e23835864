package io.flinklake.schema;

import static org.apache.flink.table.types.logical.utils.LogicalTypeChecks.getLength;
import static org.apache.flink.table.types.logical.utils.LogicalTypeChecks.getPrecision;
import static org.apache.flink.table.types.logical.utils.LogicalTypeChecks.getScale;

import java.util.UUID;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.iceberg.types.Type;

/** Decides which declared primitive types are compatible with which stored types, for reading and for writing. */
enum TypeCompatibility {
    READ,
    WRITE;

    private static final int UUID_TEXT_LENGTH = 36;

    boolean allows(LogicalType declared, Type stored) {
        LogicalType natural = FlinkTypes.of(stored).orElse(null);
        if (natural == null) {
            return false;
        }
        LogicalType from = this == READ ? natural : declared;
        LogicalType to = this == READ ? declared : natural;
        boolean sameRoot = declared.is(natural.getTypeRoot());
        return switch (stored.typeId()) {
            case INTEGER ->
                declared.is(LogicalTypeFamily.INTEGER_NUMERIC)
                        && (this == READ || !declared.is(LogicalTypeRoot.BIGINT));
            case LONG -> sameRoot || (this == WRITE && declared.is(LogicalTypeFamily.INTEGER_NUMERIC));
            case FLOAT, DOUBLE -> sameRoot || (from.is(LogicalTypeRoot.FLOAT) && to.is(LogicalTypeRoot.DOUBLE));
            case DECIMAL -> sameRoot && getScale(to) >= getScale(from) && wholeDigits(to) >= wholeDigits(from);
            case TIMESTAMP, TIMESTAMP_NANO ->
                sameRoot && (this == READ || getPrecision(declared) <= getPrecision(natural));
            case STRING -> declared.is(LogicalTypeFamily.CHARACTER_STRING);
            case UNKNOWN -> true;
            case UUID -> holdsUuidText(declared) || holdsBytes(declared, natural);
            case FIXED -> holdsBytes(declared, natural);
            case BINARY -> sameRoot || (this == WRITE && declared.is(LogicalTypeRoot.BINARY));
            default -> sameRoot;
        };
    }

    private boolean holdsBytes(LogicalType declared, LogicalType fixed) {
        return declared.is(LogicalTypeRoot.BINARY)
                ? getLength(declared) == getLength(fixed)
                : this == READ && declared.is(LogicalTypeRoot.VARBINARY) && getLength(declared) >= getLength(fixed);
    }

    private static boolean holdsUuidText(LogicalType declared) {
        return declared.is(LogicalTypeFamily.CHARACTER_STRING) && getLength(declared) >= UUID_TEXT_LENGTH;
    }

    private static int wholeDigits(LogicalType decimal) {
        return getPrecision(decimal) - getScale(decimal);
    }
}
