package io.flinklake.planner.vector;

import io.flinklake.expr.Expr;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.calcite.rel.core.TableScan;
import org.apache.flink.table.plan.stats.TableStats;

/**
 * A guess at the size of some rows, by which joins are ordered. No result depends on it.
 *
 * @param unfiltered how many rows there would be without any filter
 * @param scanned how many rows must be read from files to compute them
 * @param domains for each column, how many distinct values it would have without any filter; infinite if unknown
 */
record Estimate(double rows, double unfiltered, double scanned, List<Double> domains) {
    /** The share of rows that a condition is taken to keep if nothing is known of it. */
    static final double GUESS = 0.3;

    /** @param whole the statistics of the table without any filter */
    static Estimate of(TableScan scan, TableStats whole) {
        double rows = Objects.requireNonNullElse(
                scan.getCluster().getMetadataQuery().getRowCount(scan), (double) whole.getRowCount());
        return new Estimate(
                Math.min(rows, (double) whole.getRowCount()),
                (double) whole.getRowCount(),
                Math.min(rows, (double) whole.getRowCount()),
                scan.getRowType().getFieldNames().stream()
                        .map(whole.getColumnStats()::get)
                        .map(column ->
                                column == null || column.getNdv() == null ? Double.POSITIVE_INFINITY : column.getNdv())
                        .toList());
    }

    Estimate keeping(double share) {
        return new Estimate(Math.max(1, rows * share), unfiltered, scanned, domains);
    }

    Estimate projected(List<Expr> columns) {
        return new Estimate(
                rows, unfiltered, scanned, columns.stream().map(this::domainOf).toList());
    }

    /** After grouping by some keys, and with further columns for the calls. */
    Estimate grouped(List<Expr> keys, int calls) {
        double domain = domainOf(keys);
        double groups = Double.isInfinite(domain) ? Math.max(1, unfiltered / 10) : Math.min(unfiltered, domain);
        return new Estimate(
                Math.min(rows, groups),
                groups,
                scanned,
                Stream.concat(
                                keys.stream().map(this::domainOf),
                                Collections.nCopies(calls, Double.POSITIVE_INFINITY).stream())
                        .toList());
    }

    /** How many of these rows a row of a join's other side meets. Unknown keys are taken to be unique here. */
    double matchesPerRow(List<Expr> keys) {
        return rows / Math.max(1, Math.min(unfiltered, domainOf(keys)));
    }

    /** After a join that multiplies the rows by a factor. */
    Estimate joined(Estimate right, double factor, boolean addsColumns) {
        return new Estimate(
                Math.max(1, rows * factor),
                unfiltered * Math.max(1, factor),
                scanned + right.scanned,
                addsColumns
                        ? Stream.concat(domains.stream(), right.domains.stream())
                                .toList()
                        : domains);
    }

    private double domainOf(List<Expr> keys) {
        return keys.stream().mapToDouble(this::domainOf).reduce(1, (a, b) -> a * b);
    }

    private double domainOf(Expr value) {
        return value instanceof Expr.Input input ? domains.get(input.index()) : domainOf(value.operands());
    }
}
