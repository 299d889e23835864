package io.flinklake.write;

import static org.apache.iceberg.TableProperties.METRICS_MODE_COLUMN_CONF_PREFIX;
import static org.apache.iceberg.TableProperties.PARQUET_BLOOM_FILTER_ADAPTIVE_ENABLED;
import static org.apache.iceberg.TableProperties.PARQUET_BLOOM_FILTER_COLUMN_ENABLED_PREFIX;
import static org.apache.iceberg.TableProperties.PARQUET_BLOOM_FILTER_COLUMN_FPP_PREFIX;
import static org.apache.iceberg.TableProperties.PARQUET_BLOOM_FILTER_COLUMN_NDV_PREFIX;
import static org.apache.iceberg.TableProperties.PARQUET_BLOOM_FILTER_MAX_BYTES;
import static org.apache.iceberg.TableProperties.PARQUET_BLOOM_FILTER_MAX_BYTES_DEFAULT;
import static org.apache.iceberg.TableProperties.PARQUET_COLUMN_STATS_ENABLED_PREFIX;
import static org.apache.iceberg.TableProperties.PARQUET_COMPRESSION;
import static org.apache.iceberg.TableProperties.PARQUET_COMPRESSION_LEVEL;
import static org.apache.iceberg.TableProperties.PARQUET_DICT_ENCODING_ENABLED_COLUMN_PREFIX;
import static org.apache.iceberg.TableProperties.PARQUET_DICT_SIZE_BYTES;
import static org.apache.iceberg.TableProperties.PARQUET_PAGE_ROW_LIMIT;
import static org.apache.iceberg.TableProperties.PARQUET_PAGE_SIZE_BYTES;
import static org.apache.iceberg.TableProperties.PARQUET_PAGE_VERSION;
import static org.apache.iceberg.TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES;
import static org.apache.iceberg.TableProperties.WRITE_TARGET_FILE_SIZE_BYTES;
import static org.apache.iceberg.TableProperties.WRITE_TARGET_FILE_SIZE_BYTES_DEFAULT;

import io.flinklake.parquet.write.PageCompressor;
import io.flinklake.parquet.write.PageEncodings;
import io.flinklake.schema.WriteProperties;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.zip.Deflater;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.Schema;
import org.apache.iceberg.parquet.ParquetSchemaUtil;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;

/** What a table's properties say about its Parquet files. The defaults favour pruning. */
final class ParquetSettings {
    private static final int PAGE_ROWS = 1024;
    private static final int PAGE_BYTES = 128 << 10;
    private static final int ROW_GROUP_ROWS = 1 << 20;
    private static final int ROW_GROUP_BYTES = 64 << 20;
    /** Dictionaries are kept small, because a reader must fetch the whole dictionary even for a single row. */
    private static final int DICTIONARY_BYTES = 128 << 10;
    /**
     * The budget for the dictionaries of all columns together. While it is being built, a dictionary takes several
     * times its size on the heap.
     */
    private static final int ALL_DICTIONARIES_BYTES = 16 << 20;

    private static final int ZSTD_LEVEL = 1;
    private static final int ROWS_BETWEEN_PAGE_CHECKS = 8;

    final Schema schema;
    final MessageType fileType;
    final ParquetProperties columns;
    final MetricsConfig metrics;
    final long fileBytes;
    final int rowGroupBytes;
    final int rowGroupRows;

    private final Map<String, String> properties;
    private final CompressionCodecName codec;
    private final int level;

    ParquetSettings(FileLayout layout) {
        this.properties = layout.properties();
        this.schema = new Schema(InputField.struct(layout.fields()).fields());
        this.fileType = ParquetSchemaUtil.convert(schema, "table");
        this.metrics = metricsByFileNames(MetricsConfig.from(properties, schema, layout.order()));
        this.fileBytes =
                text(WRITE_TARGET_FILE_SIZE_BYTES).map(Long::parseLong).orElse(WRITE_TARGET_FILE_SIZE_BYTES_DEFAULT);
        this.rowGroupBytes = number(PARQUET_ROW_GROUP_SIZE_BYTES, ROW_GROUP_BYTES);
        this.rowGroupRows = number(WriteProperties.ROW_GROUP_ROW_LIMIT, ROW_GROUP_ROWS);
        this.codec = codec(properties.getOrDefault(PARQUET_COMPRESSION, "zstd"));
        this.level = level();
        this.columns = columnProperties();
    }

    PageCompressor newCompressor() {
        return PageCompressor.of(codec, level);
    }

    /**
     * Re-keys the metrics modes by the column names in the Parquet file, which is how Iceberg looks them up. Those
     * names differ from the table's where a space or a hyphen is escaped.
     */
    private MetricsConfig metricsByFileNames(MetricsConfig byTableNames) {
        Schema inFile = ParquetSchemaUtil.convert(fileType);
        Map<String, String> modes = new HashMap<>();
        for (ColumnDescriptor column : fileType.getColumns()) {
            int id = column.getPrimitiveType().getId().intValue();
            modes.put(
                    METRICS_MODE_COLUMN_CONF_PREFIX + inFile.findColumnName(id),
                    byTableNames.columnMode(schema.findColumnName(id)).toString());
        }
        return MetricsConfig.from(modes, inFile, null);
    }

    private static CompressionCodecName codec(String name) {
        return switch (name.toLowerCase(Locale.ROOT)) {
            // Parquet's own "LZ4" is a deprecated framing that many readers lack.
            case "lz4", "lz4_raw" -> CompressionCodecName.LZ4_RAW;
            case "none", "uncompressed" -> CompressionCodecName.UNCOMPRESSED;
            case "snappy" -> CompressionCodecName.SNAPPY;
            case "gzip" -> CompressionCodecName.GZIP;
            // Another engine may have set a codec that we cannot write, such as brotli. Using a different one is safe,
            // because each file records its own codec.
            default -> CompressionCodecName.ZSTD;
        };
    }

    private int level() {
        if (codec != CompressionCodecName.GZIP) {
            return number(PARQUET_COMPRESSION_LEVEL, ZSTD_LEVEL);
        }
        int chosen = number(PARQUET_COMPRESSION_LEVEL, Deflater.DEFAULT_COMPRESSION);
        if (chosen < Deflater.DEFAULT_COMPRESSION || chosen > Deflater.BEST_COMPRESSION) {
            throw new ValidationException("Invalid value '%s' for option '%s'. Use 0 to 9 with gzip."
                    .formatted(chosen, PARQUET_COMPRESSION_LEVEL));
        }
        return chosen;
    }

    private ParquetProperties columnProperties() {
        int pageRows = number(PARQUET_PAGE_ROW_LIMIT, PAGE_ROWS);
        int fairShare = ALL_DICTIONARIES_BYTES / fileType.getColumns().size();
        ParquetProperties.Builder builder = ParquetProperties.builder()
                .withWriterVersion(ParquetProperties.WriterVersion.fromString(
                        text(PARQUET_PAGE_VERSION).orElse("v1")))
                .withValuesWriterFactory(new PageEncodings())
                .withPageRowCountLimit(pageRows)
                .withPageSize(number(PARQUET_PAGE_SIZE_BYTES, PAGE_BYTES))
                .withMinRowCountForPageSizeCheck(Math.min(pageRows, ROWS_BETWEEN_PAGE_CHECKS))
                // An estimate from short rows would let a run of long ones make a page of any size.
                .estimateRowCountForPageSizeCheck(
                        fileType.getColumns().stream().allMatch(ParquetSettings::hasFixedSize))
                .withDictionaryPageSize(number(PARQUET_DICT_SIZE_BYTES, Math.min(DICTIONARY_BYTES, fairShare)))
                .withPageWriteChecksumEnabled(true)
                // Size statistics would enlarge the page index, which every selective read fetches.
                .withSizeStatisticsEnabled(false)
                .withMaxBloomFilterBytes(number(PARQUET_BLOOM_FILTER_MAX_BYTES, PARQUET_BLOOM_FILTER_MAX_BYTES_DEFAULT))
                .withAdaptiveBloomFilterEnabled(
                        flag(PARQUET_BLOOM_FILTER_ADAPTIVE_ENABLED).orElse(true));
        fileType.getColumns().forEach(column -> configure(builder, column));
        return builder.build();
    }

    private static boolean hasFixedSize(ColumnDescriptor column) {
        return column.getMaxRepetitionLevel() == 0
                && column.getPrimitiveType().getPrimitiveTypeName() != PrimitiveTypeName.BINARY;
    }

    private void configure(ParquetProperties.Builder builder, ColumnDescriptor column) {
        String name = schema.findColumnName(column.getPrimitiveType().getId().intValue());
        String path = String.join(".", column.getPath());
        flag(PARQUET_COLUMN_STATS_ENABLED_PREFIX + name).ifPresent(on -> builder.withStatisticsEnabled(path, on));
        flag(PARQUET_DICT_ENCODING_ENABLED_COLUMN_PREFIX + name)
                .ifPresent(on -> builder.withDictionaryEncoding(path, on));
        // parquet-java adds no booleans to a bloom filter, so such a filter would rule out every value.
        if (flag(PARQUET_BLOOM_FILTER_COLUMN_ENABLED_PREFIX + name).orElse(false)
                && column.getPrimitiveType().getPrimitiveTypeName() != PrimitiveTypeName.BOOLEAN) {
            builder.withBloomFilterEnabled(path, true);
            text(PARQUET_BLOOM_FILTER_COLUMN_FPP_PREFIX + name)
                    .ifPresent(rate -> builder.withBloomFilterFPP(path, Double.parseDouble(rate)));
            text(PARQUET_BLOOM_FILTER_COLUMN_NDV_PREFIX + name)
                    .ifPresent(count -> builder.withBloomFilterNDV(path, Long.parseLong(count)));
        }
    }

    private int number(String name, int otherwise) {
        return text(name).map(Integer::parseInt).orElse(otherwise);
    }

    private Optional<Boolean> flag(String name) {
        return text(name).map(Boolean::parseBoolean);
    }

    private Optional<String> text(String name) {
        return WriteProperties.value(properties, name);
    }
}
