package io.flinklake.parquet.write;

import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.values.RequiresFallback;
import org.apache.parquet.column.values.ValuesWriter;
import org.apache.parquet.column.values.dictionary.DictionaryValuesWriter;
import org.apache.parquet.column.values.factory.DefaultValuesWriterFactory;
import org.apache.parquet.column.values.factory.ValuesWriterFactory;
import org.apache.parquet.column.values.fallback.FallbackValuesWriter;
import org.apache.parquet.column.values.plain.PlainValuesWriter;
import org.apache.parquet.io.api.Binary;

/**
 * Chooses encodings as parquet-java does, except for the decision to keep a dictionary. parquet-java keeps one only if
 * it saves space on the first page alone, which a dictionary of a few thousand values never does on a small page. This
 * class also keeps it if its estimated final size is within the dictionary limit.
 */
public final class PageEncodings implements ValuesWriterFactory {
    private final ValuesWriterFactory standard = new DefaultValuesWriterFactory();
    private int dictionaryLimit;

    @Override
    public void initialize(ParquetProperties properties) {
        standard.initialize(properties);
        dictionaryLimit = properties.getDictionaryPageSizeThreshold();
    }

    @Override
    public ValuesWriter newValuesWriter(ColumnDescriptor column) {
        ValuesWriter writer = standard.newValuesWriter(column);
        if (writer instanceof FallbackValuesWriter<?, ?> pair
                && pair.initialWriter instanceof DictionaryValuesWriter dictionary) {
            return FallbackValuesWriter.of(new Dictionary(dictionary, dictionaryLimit), quicker(pair.fallBackWriter));
        }
        return quicker(writer);
    }

    private static ValuesWriter quicker(ValuesWriter writer) {
        return writer instanceof PlainValuesWriter ? new PlainValues() : writer;
    }

    private static final class Dictionary extends ValuesWriter implements RequiresFallback {
        private final DictionaryValuesWriter writer;
        private final int limit;

        Dictionary(DictionaryValuesWriter writer, int limit) {
            this.writer = writer;
            this.limit = limit;
        }

        /**
         * Also accepts a dictionary whose estimated final size is within the limit. Among n draws from k distinct
         * values about n * n / 2k are repeats (the birthday estimate), so the repeats on the first page give k.
         */
        @Override
        public boolean isCompressionSatisfying(long plainBytes, long encodedBytes) {
            long repeatedBytes = plainBytes - (writer.getAllocatedSize() - writer.getBufferedSize());
            return writer.isCompressionSatisfying(plainBytes, encodedBytes)
                    || (repeatedBytes > 0 && (double) plainBytes * plainBytes / (2 * repeatedBytes) <= limit);
        }

        @Override
        public boolean shouldFallBack() {
            return writer.shouldFallBack();
        }

        @Override
        public void fallBackAllValuesTo(ValuesWriter plain) {
            writer.fallBackAllValuesTo(plain);
        }

        @Override
        public void writeInteger(int value) {
            writer.writeInteger(value);
        }

        @Override
        public void writeLong(long value) {
            writer.writeLong(value);
        }

        @Override
        public void writeFloat(float value) {
            writer.writeFloat(value);
        }

        @Override
        public void writeDouble(double value) {
            writer.writeDouble(value);
        }

        @Override
        public void writeBytes(Binary value) {
            writer.writeBytes(value);
        }

        @Override
        public BytesInput getBytes() {
            return writer.getBytes();
        }

        @Override
        public Encoding getEncoding() {
            return writer.getEncoding();
        }

        @Override
        public DictionaryPage toDictPageAndClose() {
            return writer.toDictPageAndClose();
        }

        @Override
        public long getBufferedSize() {
            return writer.getBufferedSize();
        }

        @Override
        public long getAllocatedSize() {
            return writer.getAllocatedSize();
        }

        @Override
        public String memUsageString(String prefix) {
            return writer.memUsageString(prefix);
        }

        @Override
        public void reset() {
            writer.reset();
        }

        @Override
        public void resetDictionary() {
            writer.resetDictionary();
        }

        @Override
        public void close() {
            writer.close();
        }
    }
}
