package io.flinklake.maintenance.adopt;

import io.flinklake.parquet.format.ChunkMetadata;
import io.flinklake.parquet.format.Footer;
import io.flinklake.predicate.ZoneMap;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.MetricsModes;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.BinaryUtil;
import org.apache.iceberg.util.UnicodeUtil;

/** A file's metrics for its manifest entry. Whatever the footer does not prove is left out. */
final class FooterMetrics {
    private final Map<Integer, Long> sizes = new HashMap<>();
    private final Map<Integer, Long> values = new HashMap<>();
    private final Map<Integer, Long> nulls = new HashMap<>();
    private final Map<Integer, ByteBuffer> lower = new HashMap<>();
    private final Map<Integer, ByteBuffer> upper = new HashMap<>();

    private FooterMetrics() {}

    static Metrics of(Footer footer, FileBinding fit, List<ZoneMap> zones, MetricsConfig config) {
        FooterMetrics metrics = new FooterMetrics();
        long rows = zones.stream().mapToLong(ZoneMap::rowCount).sum();
        for (FileBinding.Leaf leaf : fit.leaves()) {
            MetricsModes.MetricsMode mode = config.columnMode(leaf.field().fieldId());
            // Only top-level columns get metrics. Writers differ on whether the null count of a nested field includes
            // the rows in which its parent is NULL.
            if (leaf.column().path().size() == 1 && !(mode instanceof MetricsModes.None)) {
                List<ChunkMetadata> chunks = footer.rowGroups().stream()
                        .map(group -> footer.chunk(group, leaf.stored().node()))
                        .toList();
                metrics.add(leaf.field(), rows, chunks, ColumnRange.of(leaf, zones), mode);
            }
        }
        return new Metrics(rows, metrics.sizes, metrics.values, metrics.nulls, null, metrics.lower, metrics.upper);
    }

    private void add(
            NestedField field,
            long rows,
            List<ChunkMetadata> chunks,
            ColumnRange range,
            MetricsModes.MetricsMode mode) {
        int id = field.fieldId();
        sizes.put(
                id,
                chunks.stream()
                        .mapToLong(chunk -> chunk.pages().bytes().end()
                                - chunk.pages().bytes().start())
                        .sum());
        if (range.nulls() < 0) {
            return;
        }
        values.put(id, rows);
        nulls.put(id, range.nulls());
        if (range.lower() == null || range.upper() == null || mode instanceof MetricsModes.Counts) {
            return;
        }
        Object min = IcebergValues.of(field.type(), range.lower());
        Object max = IcebergValues.of(field.type(), range.upper());
        if (mode instanceof MetricsModes.Truncate cut && min instanceof String text) {
            min = UnicodeUtil.truncateStringMin(text, cut.length());
            max = UnicodeUtil.truncateStringMax((String) max, cut.length());
        } else if (mode instanceof MetricsModes.Truncate cut && field.type().typeId() == Type.TypeID.BINARY) {
            min = BinaryUtil.truncateBinaryMin((ByteBuffer) min, cut.length());
            max = BinaryUtil.truncateBinaryMax((ByteBuffer) max, cut.length());
        } else if (!chunks.stream()
                .map(ChunkMetadata::statistics)
                .allMatch(stored -> stored.min() == null || stored.exact())) {
            // Omit inexact bounds. Engines answer MIN and MAX from bounds unless the table's metrics mode says that
            // they are truncated.
            return;
        }
        if (max != null) {
            lower.put(id, Conversions.toByteBuffer(field.type(), min));
            upper.put(id, Conversions.toByteBuffer(field.type(), max));
        }
    }
}
