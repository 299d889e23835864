package io.flinklake.index;

import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ValueSet;
import io.flinklake.scan.file.FileTask;
import io.flinklake.scan.file.FileTaskSerializer;
import io.flinklake.value.SortableValue;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.types.StringValue;
import org.jspecify.annotations.Nullable;

/**
 * A split that is read from an index segment: the rows of some data files whose index key lies in one range. Its
 * definition does not depend on the segment's layout, so the same rows can be read from the data files if the segment
 * is damaged or deleted.
 *
 * @param members the data files, by ascending ordinal
 */
public record CoveringSplit(
        SegmentFile segment,
        List<IndexDefinition.KeyColumn> key,
        List<Index.Member> members,

        Slice slice,
        Progress progress) {
    /**
     * A range of values of the first key column, including {@code from} and excluding {@code until}. A null end is
     * unbounded, and NULL values belong to the first slice.
     *
     * @param type the column's declared type, which determines how the two bounds are encoded
     */
    public record Slice(
            String type,
            @Nullable SortableValue from,
            @Nullable SortableValue until) {
        static final Slice ALL = new Slice("", null, null);

        Filter on(ColumnRef column) {
            ValueSet values =
                    until == null ? ValueSet.ALL : ValueSet.atLeast(until).complement();
            return from == null
                    ? new Filter.In(column, values, true)
                    : Filter.in(column, values.intersect(ValueSet.atLeast(from)));
        }
    }

    /**
     * How far a split has been read.
     *
     * @param lastOrdinal with {@code lastPosition}, identifies the last row that was read from the segment; negative if
     *     there is none
     * @param member the index of the data file being read; negative while the segment is being read
     * @param nextRow the position to resume from, in that data file or in the segment
     */
    public record Progress(int lastOrdinal, long lastPosition, int member, long nextRow) {
        static final Progress START = new Progress(-1, 0, -1, 0);
    }

    /**
     * Whether a segment can be read in place of this file. It cannot if the file has equality deletes, because applying
     * them needs the equality fields of every row that is found.
     */
    static boolean canServe(FileTask file) {
        return !file.hasEqualityDeletes();
    }

    int firstOrdinal() {
        return members.get(0).ordinal();
    }

    int lastOrdinal() {
        return members.get(members.size() - 1).ordinal();
    }

    /** Whether every entry from the first ordinal to the last belongs to a live row of this split's files. */
    boolean isDense() {
        return lastOrdinal() - firstOrdinal() + 1 == members.size()
                && members.stream().allMatch(member -> member.file().deletes().isEmpty());
    }

    CoveringSplit at(Progress reached) {
        return new CoveringSplit(segment, key, members, slice, reached);
    }

    /** An id that is unique among the splits of one scan. */
    public String id() {
        return firstOrdinal() + ":" + slice.from();
    }

    @Override
    public String toString() {
        return "%s for %s files, %s".formatted(segment, members.size(), slice);
    }

    /** Serializes the split. The format has no version of its own: that of the enclosing source split applies. */
    public void write(DataOutputView out) throws IOException {
        StringValue.writeString(segment.path(), out);
        segment.write(out);
        out.writeInt(key.size());
        for (IndexDefinition.KeyColumn column : key) {
            out.writeInt(column.fieldId());
            out.writeBoolean(column.descending());
        }
        out.writeInt(members.size());
        for (Index.Member member : members) {
            out.writeInt(member.ordinal());
            FileTaskSerializer.write(member.file(), out);
        }

        out.writeUTF(slice.type());
        writeKey(slice.from(), out);
        writeKey(slice.until(), out);
        out.writeInt(progress.lastOrdinal());
        out.writeLong(progress.lastPosition());
        out.writeInt(progress.member());
        out.writeLong(progress.nextRow());
    }

    public static CoveringSplit read(DataInputView in) throws IOException {
        SegmentFile segment = SegmentFile.read(StringValue.readString(in), in);
        List<IndexDefinition.KeyColumn> key = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            key.add(new IndexDefinition.KeyColumn(in.readInt(), in.readBoolean()));
        }
        List<Index.Member> members = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            members.add(new Index.Member(in.readInt(), FileTaskSerializer.read(in)));
        }
        return new CoveringSplit(
                segment,
                key,
                members,
                new Slice(in.readUTF(), readKey(in), readKey(in)),
                new Progress(in.readInt(), in.readLong(), in.readInt(), in.readLong()));
    }

    private static void writeKey(@Nullable SortableValue key, DataOutputView out) throws IOException {
        out.writeByte(key == null ? 0 : key instanceof SortableValue.OfLong ? 1 : 2);
        if (key instanceof SortableValue.OfLong number) {
            out.writeLong(number.value());
        } else if (key != null) {
            BytePrimitiveArraySerializer.INSTANCE.serialize(key.asBytes(), out);
        }
    }

    private static @Nullable SortableValue readKey(DataInputView in) throws IOException {
        byte form = in.readByte();
        return form == 0
                ? null
                : form == 1
                        ? SortableValue.of(in.readLong())
                        : SortableValue.of(BytePrimitiveArraySerializer.INSTANCE.deserialize(in));
    }
}
