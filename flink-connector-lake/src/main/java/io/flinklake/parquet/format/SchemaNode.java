package io.flinklake.parquet.format;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A field of a file's schema.
 *
 * @param id the field id, or {@link #NO_ID}
 */
public record SchemaNode(
        String name,
        int id,
        boolean repeated,
        Levels levels,
        Storage storage,
        Annotation annotation,
        List<SchemaNode> children) {

    /**
     * How a leaf's values are stored.
     *
     * @param physical null for a group
     * @param width the bytes of one stored value; 0 where that varies, and for booleans
     * @param column a leaf's position among all leaves; -1 for a group
     */
    public record Storage(@Nullable PhysicalType physical, int width, int column) {}

    public static final int NO_ID = Integer.MIN_VALUE;

    /**
     * A field's repetition and definition levels.
     *
     * @param definition the lowest definition level at which the field is present
     * @param repetition the number of repeated fields on its path, itself included
     * @param slot the lowest definition level at which the innermost of those repeated fields has an element; 0 if
     *     there is no such field
     */
    public record Levels(int definition, int repetition, int slot) {
        public static final Levels ROOT = new Levels(0, 0, 0);
    }

    public boolean isLeaf() {
        return storage.physical() != null;
    }

    /** The storage type of a leaf. */
    public PhysicalType type() {
        return requireNonNull(storage.physical());
    }

    public int width() {
        return storage.width();
    }

    public int column() {
        return storage.column();
    }

    public Annotation.Kind kind() {
        return annotation.kind();
    }

    /** Whether this repeated child of a list is the element itself, as in the legacy layouts, and not a group around it. */
    public boolean isElementOf(SchemaNode list) {
        return children.size() != 1 || name.equals("array") || name.equals(list.name() + "_tuple");
    }

    public Stream<SchemaNode> leaves() {
        return isLeaf() ? Stream.of(this) : children.stream().flatMap(SchemaNode::leaves);
    }

    /** The type, for messages. */
    public String describe() {
        String stored = (repeated ? "repeated " : "") + (isLeaf() ? type().toString() : "group");
        return kind() == Annotation.Kind.NONE ? stored : annotation + " (" + stored + ")";
    }
}
