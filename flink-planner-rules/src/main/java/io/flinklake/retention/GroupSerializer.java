package io.flinklake.retention;

import java.io.IOException;
import java.util.List;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSchemaCompatibility;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.StringValue;
import org.jspecify.annotations.Nullable;

/**
 * Serializes a {@link Group}. On restore it refuses state that has other columns, or was pruned by other retention
 * rules.
 */
public final class GroupSerializer extends TypeSerializer<Group> {
    private static final long serialVersionUID = 1L;
    private static final int VERSION = 1;
    private static final int HAS_ACCUMULATOR = 1;
    private static final int HAS_TTL = 2;

    private final String layout;
    private final TypeSerializer<RowData> accumulators;

    GroupSerializer(String layout, TypeSerializer<RowData> accumulators) {
        this.layout = layout;
        this.accumulators = accumulators;
    }

    @Override
    public void serialize(Group group, DataOutputView out) throws IOException {
        out.writeLong(group.timer);
        out.writeLong(group.closesAt);
        out.writeLong(group.pagesMade);
        out.writeByte(
                (group.accumulator == null ? 0 : HAS_ACCUMULATOR) | (group.ttlTimer == Group.NEVER ? 0 : HAS_TTL));
        if (group.ttlTimer != Group.NEVER) {
            out.writeLong(group.changedAt);
            out.writeLong(group.ttlTimer);
        }
        if (group.accumulator != null) {
            accumulators.serialize(group.accumulator, out);
        }
        out.writeShort(group.lists.length);
        for (LastPage list : group.lists) {
            List<Links.Link> links = list == null || list.earlier == null ? List.of() : list.earlier.inOrder();
            out.writeInt(links.size());
            int end = 0;
            for (Links.Link link : links) {
                end += link.size();
                out.writeLong(link.page);
                PageSerializer.write(link.bound, out);
                out.writeInt(end);
            }
            PageSerializer.INSTANCE.serialize(list == null ? new Page() : list, out);
        }
    }

    @Override
    public Group deserialize(DataInputView in) throws IOException {
        long timer = in.readLong();
        long closesAt = in.readLong();
        long pagesMade = in.readLong();
        int parts = in.readByte();
        long changedAt = (parts & HAS_TTL) != 0 ? in.readLong() : 0;
        long ttlTimer = (parts & HAS_TTL) != 0 ? in.readLong() : Group.NEVER;
        RowData accumulator = (parts & HAS_ACCUMULATOR) != 0 ? accumulators.deserialize(in) : null;
        Group group = new Group(in.readShort());
        group.timer = timer;
        group.closesAt = closesAt;
        group.pagesMade = pagesMade;
        group.changedAt = changedAt;
        group.ttlTimer = ttlTimer;
        group.accumulator = accumulator;
        for (int list = 0; list < group.lists.length; list++) {
            Links links = new Links();
            for (int left = in.readInt(); left > 0; left--) {
                links.addBefore(null, in.readLong(), PageSerializer.read(in), in.readInt() - links.entries());
            }
            group.lists[list] =
                    new LastPage(PageSerializer.INSTANCE.deserialize(in), links.entries() == 0 ? null : links);
        }
        return group;
    }

    @Override
    public Group copy(Group from) {
        Group group = new Group(from.lists.length);
        group.timer = from.timer;
        group.closesAt = from.closesAt;
        group.pagesMade = from.pagesMade;
        group.changedAt = from.changedAt;
        group.ttlTimer = from.ttlTimer;
        group.accumulator = from.accumulator == null ? null : accumulators.copy(from.accumulator);
        for (int i = 0; i < from.lists.length; i++) {
            LastPage list = from.lists[i];
            group.lists[i] = list == null ? null : list.copy();
        }
        return group;
    }

    @Override
    public boolean isImmutableType() {
        return false;
    }

    @Override
    public TypeSerializer<Group> duplicate() {
        return new GroupSerializer(layout, accumulators.duplicate());
    }

    @Override
    public Group createInstance() {
        return new Group(0);
    }

    @Override
    public Group copy(Group from, Group reuse) {
        return copy(from);
    }

    @Override
    public void copy(DataInputView in, DataOutputView out) throws IOException {
        serialize(deserialize(in), out);
    }

    @Override
    public Group deserialize(Group reuse, DataInputView in) throws IOException {
        return deserialize(in);
    }

    @Override
    public int getLength() {
        return -1;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof GroupSerializer that
                && layout.equals(that.layout)
                && accumulators.equals(that.accumulators);
    }

    @Override
    public int hashCode() {
        return layout.hashCode();
    }

    @Override
    public TypeSerializerSnapshot<Group> snapshotConfiguration() {
        Snapshot snapshot = new Snapshot();
        snapshot.layout = layout;
        snapshot.accumulators = accumulators.snapshotConfiguration();
        return snapshot;
    }

    /** The serializer's snapshot. Savepoints store this class's name, so it must not be renamed or moved. */
    @SuppressWarnings("NullAway.Init") // Flink instantiates it, and then calls readSnapshot().
    public static final class Snapshot implements TypeSerializerSnapshot<Group> {
        private String layout;
        private TypeSerializerSnapshot<RowData> accumulators;

        @Override
        public int getCurrentVersion() {
            return VERSION;
        }

        @Override
        public void writeSnapshot(DataOutputView out) throws IOException {
            StringValue.writeString(layout, out);
            TypeSerializerSnapshot.writeVersionedSnapshot(out, accumulators);
        }

        @Override
        public void readSnapshot(int version, DataInputView in, ClassLoader loader) throws IOException {
            PageSerializer.checkVersion(version, VERSION);
            layout = StringValue.readString(in);
            accumulators = TypeSerializerSnapshot.readVersionedSnapshot(in, loader);
        }

        @Override
        public TypeSerializer<Group> restoreSerializer() {
            return new GroupSerializer(layout, accumulators.restoreSerializer());
        }

        /**
         * Checks the restored layout. A mismatch throws here, because Flink's own error would name only the
         * serializers.
         */
        @Override
        public TypeSerializerSchemaCompatibility<Group> resolveSchemaCompatibility(TypeSerializerSnapshot<Group> old) {
            if (!(old instanceof Snapshot stored)) {
                return TypeSerializerSchemaCompatibility.incompatible();
            }
            if (!stored.layout.equals(layout)) {
                throw new SuppressRestartsException(new IllegalStateException(
                        "Cannot restore an operator that a waterline bounds: its query has changed, and rows that it needs now may have been dropped. Restore the earlier query, or start without state, as an INSERT OVERWRITE that rebuilds the output. The state is for %s, the query for %s."
                                .formatted(stored.layout, layout)));
            }
            return accumulators.resolveSchemaCompatibility(stored.accumulators).isCompatibleAsIs()
                    ? TypeSerializerSchemaCompatibility.compatibleAsIs()
                    : TypeSerializerSchemaCompatibility.incompatible();
        }
    }
}
