package io.flinklake.source.delivery;

import java.io.EOFException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.core.memory.DataOutputView;

/**
 * The serializers of envelopes and of the enumerator's state. Each has the version of the serializer that it wraps,
 * plus {@value #WRAPPED}. A lower version is state of release 0.1.0, which has no envelope.
 */
public final class DeliverySerializers {
    private static final int WRAPPED = 100;

    private DeliverySerializers() {}

    /** Reads only the wrapped enumerator's own part of a state. */
    public static <E> E enumeratorState(SimpleVersionedSerializer<E> serializer, int version, byte[] bytes)
            throws IOException {
        return version < WRAPPED
                ? serializer.deserialize(version, bytes)
                : serializer.deserialize(version - WRAPPED, readBytes(new DataInputDeserializer(bytes)));
    }

    record Envelopes<S extends SourceSplit>(SimpleVersionedSerializer<S> splits)
            implements SimpleVersionedSerializer<Envelope<S>> {
        @Override
        public int getVersion() {
            return WRAPPED + splits.getVersion();
        }

        @Override
        public byte[] serialize(Envelope<S> envelope) throws IOException {
            DataOutputSerializer out = new DataOutputSerializer(256);
            out.writeBoolean(envelope instanceof Envelope.Item);
            if (envelope instanceof Envelope.Item<S> item) {
                writePlace(item.channel(), item.number(), out);
                writeBytes(splits.serialize(item.split()), out);
            } else if (envelope instanceof Envelope.Receipt<S> receipt) {
                writePlace(receipt.channel(), receipt.received(), out);
            }
            return out.getCopyOfBuffer();
        }

        @Override
        public Envelope<S> deserialize(int version, byte[] bytes) throws IOException {
            if (version < WRAPPED) {
                return Envelope.Item.held(splits.deserialize(version, bytes));
            }
            DataInputDeserializer in = new DataInputDeserializer(bytes);
            boolean isItem = in.readBoolean();
            UUID channel = new UUID(in.readLong(), in.readLong());
            long number = in.readLong();
            return isItem
                    ? new Envelope.Item<>(channel, number, splits.deserialize(version - WRAPPED, readBytes(in)))
                    : new Envelope.Receipt<>(channel, number);
        }
    }

    record States<S extends SourceSplit, E>(SimpleVersionedSerializer<E> enumerator, Envelopes<S> envelopes)
            implements SimpleVersionedSerializer<DeliveryState<S, E>> {
        @Override
        public int getVersion() {
            return WRAPPED + enumerator.getVersion();
        }

        @Override
        public byte[] serialize(DeliveryState<S, E> state) throws IOException {
            DataOutputSerializer out = new DataOutputSerializer(256);
            writeBytes(enumerator.serialize(state.enumerator()), out);
            out.writeInt(envelopes.getVersion());
            for (Envelope.Item<S> item : state.unacknowledged()) {
                writeBytes(envelopes.serialize(item), out);
            }
            return out.getCopyOfBuffer();
        }

        @Override
        public DeliveryState<S, E> deserialize(int version, byte[] bytes) throws IOException {
            E own = enumeratorState(enumerator, version, bytes);
            List<Envelope.Item<S>> items = new ArrayList<>();
            if (version >= WRAPPED) {
                DataInputDeserializer in = new DataInputDeserializer(bytes);
                in.skipBytesToRead(in.readInt());
                for (int itemVersion = in.readInt(); in.available() > 0; ) {
                    items.add((Envelope.Item<S>) envelopes.deserialize(itemVersion, readBytes(in)));
                }
            }
            return new DeliveryState<>(own, items);
        }
    }

    private static void writePlace(UUID channel, long number, DataOutputView out) throws IOException {
        out.writeLong(channel.getMostSignificantBits());
        out.writeLong(channel.getLeastSignificantBits());
        out.writeLong(number);
    }

    private static void writeBytes(byte[] bytes, DataOutputView out) throws IOException {
        out.writeInt(bytes.length);
        out.write(bytes);
    }

    private static byte[] readBytes(DataInputDeserializer in) throws IOException {
        int length = in.readInt();
        if (length < 0 || length > in.available()) {
            throw new EOFException("The state of a lake source is cut short");
        }
        byte[] bytes = new byte[length];
        in.readFully(bytes);
        return bytes;
    }
}
