package io.flinklake.benchmark.reader;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.api.WriteSupport;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.io.api.RecordConsumer;
import org.apache.parquet.schema.MessageType;

/** Writes a shape with stock parquet-java, so that the file suits no reader in particular. */
final class ShapeWriter extends WriteSupport<Integer> {
    private final FileShape shape;
    private final MessageType schema;

    @SuppressWarnings("NullAway.Init") // Set before the first row.
    private RecordConsumer out;

    private ShapeWriter(FileShape shape) {
        this.shape = shape;
        this.schema = shape.stored();
    }

    static void writeIfAbsent(FileShape shape, Path folder) throws IOException {
        if (Files.exists(shape.fileIn(folder))) {
            return;
        }
        Path unfinished = Files.createDirectories(folder).resolve("unfinished");
        try (ParquetWriter<Integer> writer = new Builder(unfinished, new ShapeWriter(shape))
                .withWriteMode(ParquetFileWriter.Mode.OVERWRITE)
                .withCompressionCodec(CompressionCodecName.ZSTD)
                .withPageRowCountLimit(FileShape.PAGE_ROWS)
                .withRowGroupRowCountLimit(shape.groupRows())
                .withRowGroupSize(1L << 30)
                .build()) {
            for (int row = 0; row < shape.rows(); row++) {
                writer.write(row);
            }
        }
        Files.move(unfinished, shape.fileIn(folder));
    }

    @Override
    @SuppressWarnings("deprecation") // It is abstract all the same.
    public WriteContext init(Configuration configuration) {
        return new WriteContext(schema, Map.of());
    }

    @Override
    public void prepareForWrite(RecordConsumer consumer) {
        out = consumer;
    }

    @Override
    public void write(Integer row) {
        out.startMessage();
        for (int column = 0; column < shape.columns().size(); column++) {
            long seed = Kind.seed(row, column);
            if (!Kind.isNull(seed)) {
                out.startField(schema.getFieldName(column), column);
                writeValue(shape.columns().get(column), seed);
                out.endField(schema.getFieldName(column), column);
            }
        }
        out.endMessage();
    }

    private void writeValue(Kind kind, long seed) {
        switch (kind) {
            case LONG -> out.addLong(Kind.whole(seed));
            case DOUBLE -> out.addDouble(Kind.real(seed));
            case CODE -> out.addInteger(Kind.code(seed));
            case TEXT, LABEL -> out.addBinary(Binary.fromConstantByteArray(kind.text(seed)));
            case LIST -> writeList(Kind.whole(seed), Kind.listSize(seed));
        }
    }

    private void writeList(long first, int size) {
        out.startGroup();
        if (size > 0) {
            out.startField("list", 0);
            for (int i = 0; i < size; i++) {
                out.startGroup();
                out.startField("element", 0);
                out.addLong(first + i);
                out.endField("element", 0);
                out.endGroup();
            }
            out.endField("list", 0);
        }
        out.endGroup();
    }

    private static final class Builder extends ParquetWriter.Builder<Integer, Builder> {
        private final ShapeWriter rows;

        Builder(Path file, ShapeWriter rows) {
            super(new LocalOutputFile(file));
            this.rows = rows;
        }

        @Override
        protected Builder self() {
            return this;
        }

        @Override
        @SuppressWarnings("deprecation") // It is abstract all the same.
        protected WriteSupport<Integer> getWriteSupport(Configuration configuration) {
            return rows;
        }
    }
}
