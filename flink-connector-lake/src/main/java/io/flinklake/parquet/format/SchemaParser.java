package io.flinklake.parquet.format;

import static io.flinklake.parquet.format.ThriftReader.END;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Builds the schema tree from the footer's flat, depth-first list. */
final class SchemaParser {
    private static final int MAX_DEPTH = 500;
    private static final int OPTIONAL = 1;
    private static final int REPEATED = 2;
    private static final List<PhysicalType> TYPES = List.of(PhysicalType.values());

    private final ThriftReader in;
    private int remaining;
    private int columns;

    private SchemaParser(ThriftReader in) {
        this.in = in;
        this.remaining = in.list();
    }

    static SchemaNode parse(ThriftReader in) {
        SchemaParser parser = new SchemaParser(in);
        SchemaNode root = parser.node(SchemaNode.Levels.ROOT, 0);
        FormatException.check(parser.remaining == 0, "the schema has fields outside its root");
        return root;
    }

    private SchemaNode node(SchemaNode.Levels parent, int depth) {
        FormatException.check(remaining-- > 0, "the schema lacks fields that it announces");
        FormatException.check(depth < MAX_DEPTH, "the schema is nested more than " + MAX_DEPTH + " deep");
        Element element = new Element(in);
        // Some writers mark the root as repeated or optional, which means nothing.
        int repetition = depth == 0 ? 0 : element.repetition;
        int definition = parent.definition() + (repetition == OPTIONAL || repetition == REPEATED ? 1 : 0);
        SchemaNode.Levels levels = repetition == REPEATED
                ? new SchemaNode.Levels(definition, parent.repetition() + 1, definition)
                : new SchemaNode.Levels(definition, parent.repetition(), parent.slot());
        List<SchemaNode> children = new ArrayList<>();
        for (int i = 0; i < element.childCount; i++) {
            children.add(node(levels, depth + 1));
        }
        PhysicalType physical = null;
        if (depth > 0 && children.isEmpty() && element.type != -1) {
            FormatException.check(element.type >= 0 && element.type < TYPES.size(), "the schema has an unknown type");
            physical = TYPES.get(element.type);
        }
        return new SchemaNode(
                element.name,
                element.fieldId,
                repetition == REPEATED,
                levels,
                new SchemaNode.Storage(
                        physical,
                        physical == null ? 0 : width(physical, element.length),
                        physical == null ? -1 : columns++),
                element.annotation(),
                children);
    }

    private static int width(PhysicalType type, int declared) {
        return switch (type) {
            case BOOLEAN, BYTE_ARRAY -> 0;
            case INT32, FLOAT -> 4;
            case INT64, DOUBLE -> 8;
            case INT96 -> 12;
            case FIXED_LEN_BYTE_ARRAY -> {
                FormatException.check(declared > 0, "the schema has a fixed-length type without a length");
                yield declared;
            }
        };
    }

    private static final class Element {
        String name = "";
        int type = -1;
        int length;
        int repetition;
        int childCount;
        int convertedType = -1;
        int scale;
        int precision;
        int fieldId = SchemaNode.NO_ID;

        @Nullable
        Annotation logicalType;

        Element(ThriftReader in) {
            for (int id = in.field(0); id != END; id = in.field(id)) {
                switch (id) {
                    case 1 -> type = in.i32();
                    case 2 -> length = in.i32();
                    case 3 -> repetition = in.i32();
                    case 4 -> name = in.string();
                    case 5 -> childCount = in.i32();
                    case 6 -> convertedType = in.i32();
                    case 7 -> scale = in.i32();
                    case 8 -> precision = in.i32();
                    case 9 -> fieldId = in.i32();
                    case 10 -> logicalType = Annotation.parseLogicalType(in);
                    default -> in.skip();
                }
            }
        }

        Annotation annotation() {
            // Prefer the converted type for an interval, to which parquet-java gives the logical type for NULL.
            Annotation converted = Annotation.ofConvertedType(convertedType, precision, scale);
            return logicalType == null || converted.kind() == Annotation.Kind.INTERVAL ? converted : logicalType;
        }
    }
}
