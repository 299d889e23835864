package io.flinklake.parquet.column;

import static java.util.Objects.requireNonNull;

import io.flinklake.parquet.convert.ValueException;
import io.flinklake.parquet.format.SchemaNode;
import io.flinklake.value.SortableValue;
import io.flinklake.vector.CollectionVector;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.RowVector;
import io.flinklake.vector.Vector;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** How one column of a table is put together from one file's stored columns. */
public sealed interface ColumnPlan {
    /** The dotted name, for messages. */
    String name();

    /** The stored columns that must be read for this column. A leaf may appear more than once. */
    Stream<Leaf> leaves();

    /** The leaves whose repetition and definition levels are needed, to rebuild the groups that enclose them. */
    Stream<Leaf> witnesses();

    /** Builds the vector of {@code slots} values: a batch's rows, or the elements of the lists around this column. */
    Vector assemble(Map<Leaf, LeafEntries> entries, int slots);

    /** Rejects a NULL in a NOT NULL column, unless {@code excused} says that the enclosing ROW is NULL there. */
    private static Vector checked(ColumnPlan plan, LogicalType type, Vector vector, boolean @Nullable [] excused) {
        if (!type.isNullable() && vector.mayHoldNull()) {
            for (int i = 0; i < vector.size(); i++) {
                if (vector.isNullAt(i) && (excused == null || !excused[i])) {
                    throw new ValueException(
                            "`" + plan.name() + "` is declared NOT NULL but holds a NULL. Declare it without NOT NULL");
                }
            }
        }
        return vector;
    }

    default Vector assembleAs(LogicalType type, Map<Leaf, LeafEntries> entries, int slots) {
        return checked(this, type, assemble(entries, slots), null);
    }

    /** Tells where a stored group is NULL, from the levels of one leaf below it, which is called its witness. */
    record Presence(Leaf witness, SchemaNode.Levels levels) {
        EntryLevels in(Map<Leaf, LeafEntries> entries) {
            return requireNonNull(requireNonNull(entries.get(witness)).levels());
        }

        boolean @Nullable [] nulls(Map<Leaf, LeafEntries> entries, int slots) {
            return in(entries).nulls(levels, slots);
        }
    }

    record Primitive(Leaf leaf) implements ColumnPlan {
        @Override
        public String name() {
            return leaf.name();
        }

        @Override
        public Stream<Leaf> leaves() {
            return Stream.of(leaf);
        }

        @Override
        public Stream<Leaf> witnesses() {
            return Stream.empty();
        }

        @Override
        public Vector assemble(Map<Leaf, LeafEntries> entries, int slots) {
            LeafVector values = requireNonNull(entries.get(leaf)).values();
            EntryLevels.checkCount(values.size(), slots);
            return values;
        }
    }

    /**
     * A column with a constant value, usually because the file lacks it. Given a {@code parent}, it is NULL wherever
     * that group is.
     */
    record Constant(
            String name,
            LogicalType type,
            @Nullable SortableValue value,
            @Nullable Presence parent) implements ColumnPlan {
        @Override
        public Stream<Leaf> leaves() {
            return witnesses();
        }

        @Override
        public Stream<Leaf> witnesses() {
            return Stream.ofNullable(parent).map(Presence::witness);
        }

        @Override
        public Vector assemble(Map<Leaf, LeafEntries> entries, int slots) {
            LeafVector vector = LeafVector.constant(type, value, slots);
            if (parent != null) {
                vector.addNullsOf(new RowVector(slots, parent.nulls(entries, slots), List.of()));
            }
            return vector;
        }
    }

    /**
     * A ROW.
     *
     * @param presence null if the row cannot be NULL
     */
    record Struct(String name, LogicalType type, @Nullable Presence presence, List<ColumnPlan> fields)
            implements ColumnPlan {
        @Override
        public Stream<Leaf> leaves() {
            return Stream.concat(
                    fields.stream().flatMap(ColumnPlan::leaves),
                    Stream.ofNullable(presence).map(Presence::witness));
        }

        @Override
        public Stream<Leaf> witnesses() {
            return Stream.concat(
                    fields.stream().flatMap(ColumnPlan::witnesses),
                    Stream.ofNullable(presence).map(Presence::witness));
        }

        @Override
        public Vector assemble(Map<Leaf, LeafEntries> entries, int slots) {
            boolean[] nulls = presence == null ? null : presence.nulls(entries, slots);
            List<LogicalType> types = type.getChildren();
            List<Vector> vectors = new ArrayList<>();
            for (int i = 0; i < fields.size(); i++) {
                vectors.add(checked(fields.get(i), types.get(i), fields.get(i).assemble(entries, slots), nulls));
            }
            return new RowVector(slots, nulls, vectors);
        }
    }

    /**
     * An ARRAY, MAP or MULTISET.
     *
     * @param parts an array's element, or a map's key and value
     */
    record Repeated(String name, LogicalType type, Presence presence, SchemaNode.Levels element, List<ColumnPlan> parts)
            implements ColumnPlan {
        @Override
        public Stream<Leaf> leaves() {
            return Stream.concat(parts.stream().flatMap(ColumnPlan::leaves), Stream.of(presence.witness()));
        }

        @Override
        public Stream<Leaf> witnesses() {
            return Stream.concat(parts.stream().flatMap(ColumnPlan::witnesses), Stream.of(presence.witness()));
        }

        @Override
        public Vector assemble(Map<Leaf, LeafEntries> entries, int slots) {
            boolean[] nulls = presence.nulls(entries, slots);
            int[] offsets = presence.in(entries).offsets(presence.levels(), element, slots);
            List<LogicalType> types = Field.childTypes(type);
            List<Vector> vectors = new ArrayList<>();
            for (int i = 0; i < parts.size(); i++) {
                vectors.add(parts.get(i).assembleAs(types.get(i), entries, offsets[slots]));
            }
            return new CollectionVector(slots, nulls, offsets, vectors);
        }
    }
}
