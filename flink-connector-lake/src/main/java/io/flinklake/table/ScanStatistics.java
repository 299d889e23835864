package io.flinklake.table;

import io.flinklake.predicate.Bounds;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ZoneMap;
import io.flinklake.read.ScanPlan;
import io.flinklake.scan.ScanTarget;
import io.flinklake.value.SortableValues;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.table.plan.stats.ColumnStats;
import org.apache.flink.table.plan.stats.TableStats;
import org.apache.flink.table.types.logical.LogicalTypeFamily;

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
        if (sample.scale() == 1 && !zones.isEmpty()) {
            reported.forEach(column -> statistics.put(column.name(), of(column, zones, rowCount)));
        }
        return new TableStats(rowCount, statistics);
    }

    /**
     * Computes a column's statistics, but deliberately no null count. Above two million NULLs, Flink filters them out
     * before a join, even if the join matches NULL with NULL.
     */
    private static ColumnStats of(ColumnRef column, List<ZoneMap> zones, long rowCount) {
        ColumnStats.Builder statistics = ColumnStats.Builder.builder();
        List<ZoneMap.Column> parts =
                zones.stream().map(zone -> zone.column(column)).toList();
        List<Bounds> bounds = parts.stream()
                .map(ZoneMap.Column::bounds)
                .filter(Bounds::mayHoldValue)
                .toList();
        if (column.type().is(LogicalTypeFamily.EXACT_NUMERIC)
                && !bounds.isEmpty()
                && bounds.stream().allMatch(each -> each.lower() != null)) {
            List<BigInteger> ends = bounds.stream()
                    .flatMap(each -> Stream.of(each.lower(), each.upper()))
                    .map(key -> SortableValues.toUnits(column.type(), key))
                    .toList();
            BigInteger min = Collections.min(ends);
            BigInteger max = Collections.max(ends);
            statistics.setMin(new BigDecimal(min, SortableValues.scale(column.type())));
            statistics.setMax(new BigDecimal(max, SortableValues.scale(column.type())));
            statistics.setNdv(max.subtract(min)
                    .add(BigInteger.ONE)
                    .min(BigInteger.valueOf(rowCount))
                    .longValue());
        }
        return statistics.build();
    }
}
