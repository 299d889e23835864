package io.flinklake.table;

import io.flinklake.predicate.Bounds;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ZoneMap;
import io.flinklake.read.ScanPlan;
import io.flinklake.scan.ScanTarget;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.value.SortableValues;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.apache.flink.table.plan.stats.ColumnStats;
import org.apache.flink.table.plan.stats.TableStats;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.iceberg.BlobMetadata;

/** Estimates what a batch scan will emit, for the optimizer. No batch result depends on it. */
final class ScanStatistics {
    private static final int MAX_COLUMNS = 100;

    private ScanStatistics() {}

    /**
     * @param applied the part of the scan's filter that Flink does not apply again. Flink estimates the selectivity of
     *     the rest itself
     */
    static TableStats estimate(ScanTarget target, ScanPlan plan, Filter applied) {
        List<ColumnRef> reported = plan.columns().stream()
                .filter(column -> column.path().size() == 1 && SortableValues.isSupported(column.type()))
                .limit(MAX_COLUMNS)
                .toList();
        List<ColumnRef> columns = Stream.concat(
                        reported.stream(), plan.filter().leaves().map(Filter.In::column))
                .distinct()
                .toList();
        ScanTarget.Sample sample = target.sample(plan.filter(), columns);
        List<ZoneMap> zones = sample.zones().stream()
                .filter(zone -> !zone.residual(plan.filter()).equals(Filter.none()))
                .toList();
        double rows = zones.stream()
                .mapToDouble(zone -> zone.rowCount() * zone.selectivity(applied))
                .sum();
        long rowCount = Math.max(1, Math.min(plan.limit(), Math.round(rows * sample.scale())));
        Map<String, ColumnStats> statistics = new HashMap<>();
        for (ColumnRef column : reported) {
            OptionalLong stored =
                    target instanceof SnapshotScan table ? storedDistinctCount(table, column) : OptionalLong.empty();
            statistics.put(column.name(), of(column, sample.scale() == 1 ? zones : List.of(), stored, rowCount));
        }
        return new TableStats(rowCount, statistics);
    }

    /**
     * Computes a column's statistics, but deliberately no null count. Above two million NULLs, Flink filters them out
     * before a join, even if the join matches NULL with NULL.
     */
    private static ColumnStats of(ColumnRef column, List<ZoneMap> zones, OptionalLong distinct, long rowCount) {
        ColumnStats.Builder statistics = ColumnStats.Builder.builder();
        List<ZoneMap.Column> parts =
                zones.stream().map(zone -> zone.column(column)).toList();
        List<Bounds> bounds = parts.stream()
                .map(ZoneMap.Column::bounds)
                .filter(Bounds::mayHoldValue)
                .toList();
        boolean isNumber = column.type().is(LogicalTypeFamily.EXACT_NUMERIC);
        if ((isNumber || column.type().isAnyOf(LogicalTypeRoot.DATE, LogicalTypeRoot.BOOLEAN))
                && !bounds.isEmpty()
                && bounds.stream().allMatch(each -> each.lower() != null)) {
            List<BigInteger> ends = bounds.stream()
                    .flatMap(each -> Stream.of(each.lower(), each.upper()))
                    .map(key -> SortableValues.toUnits(column.type(), key))
                    .toList();
            BigInteger min = Collections.min(ends);
            BigInteger max = Collections.max(ends);
            if (isNumber) {
                statistics.setMin(new BigDecimal(min, SortableValues.scale(column.type())));
                statistics.setMax(new BigDecimal(max, SortableValues.scale(column.type())));
            }
            statistics.setNdv(max.subtract(min)
                    .add(BigInteger.ONE)
                    .min(BigInteger.valueOf(Math.min(rowCount, distinct.orElse(rowCount))))
                    .longValue());
        } else {
            distinct.ifPresent(count -> statistics.setNdv(Math.min(count, rowCount)));
        }
        return statistics.build();
    }

    /** The distinct count in the table's latest statistics file, such as Spark's {@code compute_table_stats} writes. */
    private static OptionalLong storedDistinctCount(SnapshotScan table, ColumnRef column) {
        return table.stored().statisticsFiles().stream()
                .flatMap(file -> file.blobMetadata().stream())
                .filter(blob -> blob.fields().equals(List.of(table.topFieldId(column)))
                        && blob.properties().getOrDefault("ndv", "").matches("[1-9]\\d{0,17}"))
                .max(Comparator.comparingLong(BlobMetadata::sourceSnapshotSequenceNumber))
                .stream()
                .mapToLong(blob -> Long.parseLong(blob.properties().getOrDefault("ndv", "")))
                .findFirst();
    }
}
