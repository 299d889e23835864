package io.flinklake.source.stream;

import static java.util.Objects.requireNonNull;

import io.flinklake.scan.changelog.FileChange;
import io.flinklake.scan.changelog.SnapshotRange;
import io.flinklake.scan.file.FileTaskSerializer;
import io.flinklake.source.LakeSplitSerializer;
import io.flinklake.source.step.SplitCursor;
import io.flinklake.source.step.TimeSlice;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.types.StringValue;
import org.jspecify.annotations.Nullable;

/**
 * The serializers of a stream's splits and enumerator state. Any change to a format needs a new version, and all
 * released versions must stay readable.
 */
final class StreamSerializers {
    /** Release 0.1.0 wrote version 1 of the splits, which has no shares. */
    private static final int VERSION = 2;

    /** Release 0.1.0 wrote version 2 of the enumerator's state, which has no shares and no fingerprint of the scan. */
    private static final int STATE_VERSION = 3;

    /** Stands in the place of a part's schema id, and says that the split is a share. */
    private static final int SHARE = Integer.MIN_VALUE;

    private StreamSerializers() {}

    static final class Splits implements SimpleVersionedSerializer<StreamSplit> {
        @Override
        public int getVersion() {
            return VERSION;
        }

        @Override
        public byte[] serialize(StreamSplit split) throws IOException {
            DataOutputSerializer out = new DataOutputSerializer(256);
            out.writeBoolean(split instanceof StreamSplit.Work);
            if (split instanceof StreamSplit.Work work) {
                write(work, out);
            } else {
                out.writeLong(((StreamSplit.SeenWatermark) split).watermark());
            }
            return out.getCopyOfBuffer();
        }

        @Override
        public StreamSplit deserialize(int version, byte[] bytes) throws IOException {
            LakeSplitSerializer.checkVersion(version, 1, VERSION);
            DataInputView in = new DataInputDeserializer(bytes);
            return in.readBoolean() ? readWork(in) : new StreamSplit.SeenWatermark(in.readLong());
        }
    }

    static final class States implements SimpleVersionedSerializer<StreamState> {
        @Override
        public int getVersion() {
            return STATE_VERSION;
        }

        @Override
        public byte[] serialize(StreamState state) throws IOException {
            DataOutputSerializer out = new DataOutputSerializer(256);
            out.writeLong(state.step());
            writeRange(state.range(), out);
            out.writeLong(state.assignment().cursor().sequenceNumber());
            StringValue.writeString(state.assignment().cursor().path(), out);
            out.writeLong(state.assignment().cursor().offset());
            out.writeInt(state.assignment().returned().size());
            for (StreamSplit.Work work : state.assignment().returned()) {
                write(work, out);
            }
            out.writeBoolean(state.assignment().emitted());
            out.writeLong(state.watermarks().watermarkStep());
            out.writeLong(state.watermarks().watermark());
            out.writeLong(state.watermarks().seenWatermark());
            writeSlice(state.slice(), out);
            writeFingerprint(requireNonNull(state.scan()), out);
            return out.getCopyOfBuffer();
        }

        @Override
        public StreamState deserialize(int version, byte[] bytes) throws IOException {
            LakeSplitSerializer.checkVersion(version, 2, STATE_VERSION);
            DataInputView in = new DataInputDeserializer(bytes);
            long step = in.readLong();
            SnapshotRange span = readRange(in);
            SplitCursor cursor = new SplitCursor(in.readLong(), StringValue.readString(in), in.readLong());
            List<StreamSplit.Work> returned = new ArrayList<>();
            for (int left = in.readInt(); left > 0; left--) {
                returned.add(readWork(in));
            }
            return new StreamState(
                    step,
                    span,
                    new StreamState.Assignment(cursor, returned, in.readBoolean()),
                    new StreamState.Watermarks(in.readLong(), in.readLong(), in.readLong()),
                    readSlice(in),
                    version < 3 ? null : readFingerprint(in));
        }
    }

    private static void write(StreamSplit.Work work, DataOutputView out) throws IOException {
        out.writeLong(work.step());
        if (work instanceof StreamSplit.Part part) {
            out.writeInt(part.schemaId());
            out.writeUTF(part.kind().name());
            LakeSplitSerializer.write(part.rows(), out);
            FileTaskSerializer.write(part.earlierDeletes(), out);
        } else if (work instanceof StreamSplit.Share share) {
            out.writeInt(SHARE);
            writeRange(share.range(), out);
            out.writeInt(share.index());
            out.writeInt(share.count());
            out.writeLong(share.nextHash());
        }
    }

    private static StreamSplit.Work readWork(DataInputView in) throws IOException {
        long step = in.readLong();
        int schemaId = in.readInt();
        if (schemaId == SHARE) {
            return new StreamSplit.Share(step, readRange(in), in.readInt(), in.readInt(), in.readLong());
        }
        return new StreamSplit.Part(
                step,
                schemaId,
                FileChange.Kind.valueOf(in.readUTF()),
                LakeSplitSerializer.read(in),
                FileTaskSerializer.readDeletes(in));
    }

    private static void writeRange(SnapshotRange range, DataOutputView out) throws IOException {
        out.writeUTF(range.kind().name());
        writeId(range.from(), out);
        writeId(range.to(), out);
    }

    private static SnapshotRange readRange(DataInputView in) throws IOException {
        return new SnapshotRange(SnapshotRange.Kind.valueOf(in.readUTF()), readId(in), readId(in));
    }

    private static void writeSlice(@Nullable TimeSlice slice, DataOutputView out) throws IOException {
        out.writeBoolean(slice != null);
        if (slice != null) {
            out.writeInt(slice.fieldId());
            out.writeLong(slice.number());
            out.writeLong(slice.from());
            out.writeLong(slice.until());
            out.writeLong(slice.level());
        }
    }

    private static @Nullable TimeSlice readSlice(DataInputView in) throws IOException {
        return in.readBoolean()
                ? new TimeSlice(in.readInt(), in.readLong(), in.readLong(), in.readLong(), in.readLong())
                : null;
    }

    private static void writeFingerprint(ScanFingerprint scan, DataOutputView out) throws IOException {
        out.writeBoolean(scan.appendOnly());
        for (UUID hash : List.of(scan.columns(), scan.filter())) {
            out.writeLong(hash.getMostSignificantBits());
            out.writeLong(hash.getLeastSignificantBits());
        }
    }

    private static ScanFingerprint readFingerprint(DataInputView in) throws IOException {
        return new ScanFingerprint(
                in.readBoolean(), new UUID(in.readLong(), in.readLong()), new UUID(in.readLong(), in.readLong()));
    }

    private static void writeId(@Nullable Long id, DataOutputView out) throws IOException {
        out.writeBoolean(id != null);
        if (id != null) {
            out.writeLong(id);
        }
    }

    private static @Nullable Long readId(DataInputView in) throws IOException {
        return in.readBoolean() ? in.readLong() : null;
    }
}
