package io.flinklake.write;

import java.util.List;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;

/** Splits one field's values into its leaf columns, with their repetition and definition levels. */
abstract class FieldWriter {
    final InputField field;
    /** The definition level that says "this field is not NULL". */
    final int definition;

    FieldWriter(InputField field, int definition) {
        this.field = field;
        this.definition = definition;
    }

    /** The writers of sibling fields. Adds their leaves to the list, in the order of the file's columns. */
    static FieldWriter[] of(List<InputField> fields, int parentDefinition, int depth, List<LeafWriter> leaves) {
        FieldWriter[] writers = new FieldWriter[fields.size()];
        for (int i = 0; i < writers.length; i++) {
            InputField field = fields.get(i);
            int definition = parentDefinition + (field.stored().isOptional() ? 1 : 0);
            if (field.isAlwaysNull()) {
                writers[i] = new AlwaysNull(field, definition);
            } else if (field.stored().type().isPrimitiveType()) {
                LeafWriter leaf = LeafWriter.of(field, definition);
                leaves.add(leaf);
                writers[i] = leaf;
            } else if (field.stored().type().isStructType()) {
                writers[i] = new Struct(field, definition, of(field.children(), definition, depth, leaves));
            } else {
                FieldWriter[] parts = of(field.children(), definition + 1, depth + 1, leaves);
                writers[i] = new Repeated(field, definition, depth + 1, parts);
            }
        }
        return writers;
    }

    final void write(RowData row, int repetition) {
        if (!field.isNull(row)) {
            writeValue(row, repetition);
        } else if (field.stored().isOptional()) {
            writeAbsent(repetition, definition - 1);
        } else {
            throw field.badValue("NULL", "it is required. Filter such rows out, or give them a value.");
        }
    }

    abstract void writeValue(RowData row, int repetition);

    /** Writes a NULL at the given definition level to every leaf column under this field. */
    abstract void writeAbsent(int repetition, int level);

    private static final class AlwaysNull extends FieldWriter {
        AlwaysNull(InputField field, int definition) {
            super(field, definition);
        }

        @Override
        void writeValue(RowData row, int repetition) {
            throw field.notNull();
        }

        @Override
        void writeAbsent(int repetition, int level) {}
    }

    private abstract static class Group extends FieldWriter {
        final FieldWriter[] children;

        Group(InputField field, int definition, FieldWriter[] children) {
            super(field, definition);
            this.children = children;
        }

        @Override
        final void writeAbsent(int repetition, int level) {
            for (FieldWriter child : children) {
                child.writeAbsent(repetition, level);
            }
        }
    }

    private static final class Struct extends Group {
        private final int arity;

        Struct(InputField field, int definition, FieldWriter[] children) {
            super(field, definition, children);
            this.arity = field.declared().getChildren().size();
        }

        @Override
        void writeValue(RowData row, int repetition) {
            RowData struct = row.getRow(field.position(), arity);
            for (FieldWriter child : children) {
                child.write(struct, repetition);
            }
        }
    }

    /** A list, with one child, or a map, with two. */
    private static final class Repeated extends Group {
        private final int depth;
        private final ElementRow element = new ElementRow();

        Repeated(InputField field, int definition, int depth, FieldWriter[] children) {
            super(field, definition, children);
            this.depth = depth;
        }

        @Override
        void writeValue(RowData row, int repetition) {
            if (children.length == 1) {
                writeAll(children[0], row.getArray(field.position()), repetition);
            } else {
                MapData map = row.getMap(field.position());
                writeAll(children[0], map.keyArray(), repetition);
                writeAll(children[1], map.valueArray(), repetition);
            }
        }

        private void writeAll(FieldWriter child, ArrayData values, int repetition) {
            int size = values.size();
            if (size == 0) {
                child.writeAbsent(repetition, definition);
            }
            for (int i = 0; i < size; i++) {
                child.write(element.at(values, i), i == 0 ? repetition : depth);
            }
        }
    }
}
