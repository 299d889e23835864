package io.flinklake.metastore.partition;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import org.apache.avro.LogicalType;
import org.apache.avro.Schema;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericFixed;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.Decoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.Encoder;
import org.apache.flink.util.function.BiConsumerWithException;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.util.ByteBuffers;

/**
 * Lets Iceberg's library read manifests whose partition values of type {@code fixed} are valid Avro, as PyIceberg's
 * are. The library writes and expects a length before each such value, so these manifests are rewritten in memory.
 *
 * <p>Both forms declare the same schema, so a form is recognized by whether each block ends exactly where it should.
 * By chance a manifest can pass for both. It then has the library's form if its header shows that Java wrote it.
 */
record FixedValuesFileIO(FileIO files) implements FileIO {
    @Override
    public InputFile newInputFile(ManifestFile manifest) {
        try (InputStream in = files.newInputFile(manifest).newStream()) {
            byte[] stored = in.readAllBytes();
            return new InMemoryInputFile(manifest.path(), lacksLengths(stored) ? withLengths(stored) : stored);
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read manifest " + manifest.path() + ": " + e, e);
        }
    }

    @Override
    public InputFile newInputFile(String location) {
        return files.newInputFile(location);
    }

    @Override
    public InputFile newInputFile(String location, long length) {
        return files.newInputFile(location, length);
    }

    @Override
    public OutputFile newOutputFile(String location) {
        return files.newOutputFile(location);
    }

    @Override
    public void deleteFile(String location) {
        files.deleteFile(location);
    }

    @Override
    public Map<String, String> properties() {
        return files.properties();
    }

    private static boolean lacksLengths(byte[] manifest) throws IOException {
        boolean isByJava;
        try (DataFileStream<Object> avro = open(manifest)) {
            isByJava = avro.getMetaKeys().contains("iceberg.schema");
        }
        return !(isByJava && matches(manifest, FixedValuesFileIO::skipWithLengths))
                && matches(manifest, GenericDatumReader::skip);
    }

    /** Whether each block matches the schema. Values are only skipped, so a misread length allocates no memory. */
    private static boolean matches(byte[] manifest, BiConsumerWithException<Schema, Decoder, IOException> skip)
            throws IOException {
        try (DataFileStream<Object> avro = open(manifest)) {
            while (avro.hasNext()) {
                long entries = avro.getBlockCount();
                BinaryDecoder block =
                        DecoderFactory.get().binaryDecoder(ByteBuffers.toByteArray(avro.nextBlock()), null);
                try {
                    for (long i = 0; i < entries; i++) {
                        skip.accept(avro.getSchema(), block);
                    }
                } catch (IOException | RuntimeException e) {
                    return false;
                }
                if (!block.isEnd()) {
                    return false;
                }
            }
            return true;
        }
    }

    /** Skips a value in the library's form. */
    private static void skipWithLengths(Schema type, Decoder in) throws IOException {
        if (type.getType() == Schema.Type.RECORD) {
            for (Schema.Field field : type.getFields()) {
                skipWithLengths(field.schema(), in);
            }
        } else if (type.isUnion()) {
            skipWithLengths(type.getTypes().get(in.readIndex()), in);
        } else if (isPlainFixed(type) && in.readLong() != type.getFixedSize()) {
            throw new IOException("A fixed value lacks its length");
        } else {
            GenericDatumReader.skip(type, in);
        }
    }

    /** Decimals and UUIDs are also Avro fixed, but the library reads those correctly. */
    private static boolean isPlainFixed(Schema type) {
        return type.getType() == Schema.Type.FIXED && type.getProp(LogicalType.LOGICAL_TYPE_PROP) == null;
    }

    private static byte[] withLengths(byte[] manifest) throws IOException {
        GenericDatumWriter<Object> entries = new GenericDatumWriter<>() {
            @Override
            protected void writeFixed(Schema type, Object value, Encoder out) throws IOException {
                if (isPlainFixed(type)) {
                    out.writeBytes(((GenericFixed) value).bytes());
                } else {
                    super.writeFixed(type, value, out);
                }
            }
        };
        ByteArrayOutputStream copy = new ByteArrayOutputStream();
        try (DataFileStream<Object> avro = open(manifest);
                DataFileWriter<Object> writer = new DataFileWriter<>(entries)) {
            avro.getMetaKeys().stream()
                    .filter(key -> !DataFileWriter.isReservedMeta(key))
                    .forEach(key -> writer.setMeta(key, avro.getMeta(key)));
            writer.create(avro.getSchema(), copy);
            while (avro.hasNext()) {
                writer.append(avro.next());
            }
        }
        return copy.toByteArray();
    }

    private static DataFileStream<Object> open(byte[] manifest) throws IOException {
        // Avro's shared instance caches a reader for each parsed schema, and never lets go of it.
        GenericData data = new GenericData().setFastReaderEnabled(false);
        return new DataFileStream<>(new ByteArrayInputStream(manifest), new GenericDatumReader<>(null, null, data));
    }
}
