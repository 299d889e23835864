package io.flinklake.parquet.format;

import static io.flinklake.parquet.format.ThriftReader.END;

/**
 * What a stored value means, from the logical type or else from the older converted type.
 *
 * @param precision the precision of a decimal
 * @param scale the scale of a decimal, or the unit of a time or timestamp in fractional digits of a second
 * @param instant whether a timestamp is adjusted to UTC
 */
public record Annotation(Kind kind, int precision, int scale, boolean instant) {
    static final Annotation NONE = of(Kind.NONE);

    public enum Kind {
        NONE,
        STRING,
        DECIMAL,
        DATE,
        TIME,
        TIMESTAMP,
        UNSIGNED,
        UUID,
        FLOAT16,
        INTERVAL,
        /** Every value is NULL. */
        NULL,
        LIST,
        MAP,
        /** A geometry, a variant, or a logical type that this reader does not know. Its sort order is unknown. */
        OPAQUE
    }

    public Annotation(Kind kind, int precision, int scale) {
        this(kind, precision, scale, false);
    }

    private static Annotation of(Kind kind) {
        return new Annotation(kind, 0, 0);
    }

    static Annotation ofConvertedType(int code, int precision, int scale) {
        return switch (code) {
            case 0, 4, 19 -> of(Kind.STRING);
            case 1, 2 -> of(Kind.MAP);
            case 3 -> of(Kind.LIST);
            case 5 -> new Annotation(Kind.DECIMAL, precision, scale);
            case 6 -> of(Kind.DATE);
            case 7, 8 -> new Annotation(Kind.TIME, 0, code == 7 ? 3 : 6);
            case 9, 10 -> new Annotation(Kind.TIMESTAMP, 0, code == 9 ? 3 : 6, true);
            case 11, 12, 13, 14 -> of(Kind.UNSIGNED);
            case 21 -> of(Kind.INTERVAL);
            default -> NONE;
        };
    }

    static Annotation parseLogicalType(ThriftReader in) {
        Annotation annotation = NONE;
        for (int id = in.field(0); id != END; id = in.field(id)) {
            annotation = switch (id) {
                case 5 -> parseDecimal(in);
                case 7 -> parseTime(in, Kind.TIME);
                case 8 -> parseTime(in, Kind.TIMESTAMP);
                case 10 -> parseInteger(in);
                default -> {
                    in.skip();
                    yield of(plainKind(id));
                }
            };
        }
        return annotation;
    }

    private static Kind plainKind(int id) {
        return switch (id) {
            case 1, 4, 12 -> Kind.STRING;
            case 2 -> Kind.MAP;
            case 3 -> Kind.LIST;
            case 6 -> Kind.DATE;
            case 11 -> Kind.NULL;
            case 13 -> Kind.NONE;
            case 14 -> Kind.UUID;
            case 15 -> Kind.FLOAT16;
            default -> Kind.OPAQUE;
        };
    }

    private static Annotation parseDecimal(ThriftReader in) {
        int scale = 0;
        int precision = 0;
        for (int id = in.field(0); id != END; id = in.field(id)) {
            switch (id) {
                case 1 -> scale = in.i32();
                case 2 -> precision = in.i32();
                default -> in.skip();
            }
        }
        return new Annotation(Kind.DECIMAL, precision, scale);
    }

    private static Annotation parseTime(ThriftReader in, Kind kind) {
        int unit = 0;
        boolean instant = false;
        for (int id = in.field(0); id != END; id = in.field(id)) {
            if (id == 2) {
                unit = in.union();
            } else if (id == 1 && kind == Kind.TIMESTAMP) {
                instant = in.boolField();
            } else {
                in.skip();
            }
        }
        return unit >= 1 && unit <= 3 ? new Annotation(kind, 0, 3 * unit, instant) : of(Kind.OPAQUE);
    }

    private static Annotation parseInteger(ThriftReader in) {
        boolean signed = true;
        for (int id = in.field(0); id != END; id = in.field(id)) {
            if (id == 2) {
                signed = in.boolField();
            } else {
                in.skip();
            }
        }
        return signed ? NONE : of(Kind.UNSIGNED);
    }

    @Override
    public String toString() {
        return switch (kind) {
            case DECIMAL -> "DECIMAL(" + precision + ", " + scale + ")";
            case TIME, TIMESTAMP -> kind + "(" + scale + ")";
            default -> kind.toString();
        };
    }
}
