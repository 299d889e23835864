package io.flinklake.read;

import io.flinklake.exec.Demand;
import io.flinklake.exec.KeyFilter;
import io.flinklake.exec.TopRows;
import io.flinklake.expr.Evaluator;
import io.flinklake.expr.Expr;
import io.flinklake.expr.Kernel;
import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.column.RowSelection;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.vector.Batch;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import io.flinklake.vector.RowBatch;
import io.flinklake.vector.Vector;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.function.Function;
import org.apache.flink.api.connector.source.RichSourceReaderContext;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.jspecify.annotations.Nullable;

/**
 * Narrows a row group's selection by what only values can tell, before the other columns are fetched:
 *
 * <pre>the keys of later joins -&gt; the scan's condition -&gt; the threshold of a Top-N</pre>
 *
 * Such a test costs a pass over its columns, so it is left to the later stage if it keeps most rows. One thread at a
 * time may use this class.
 */
public final class RowTests implements AutoCloseable {
    /** A test is worth its own pass if it keeps at most this share of the rows. */
    private static final double SELECTIVE = 0.5;

    /** After this many rows of a row group, a key test that keeps too many is given up. */
    private static final int TRIAL_ROWS = 3 * RowBatch.USUAL_SIZE;

    /** More keys than this are too costly to compare with bounds, so only their range is. */
    private static final int MOST_LISTED_KEYS = 10_000;

    /** Stands in for a column that no one reads. */
    private static final Vector UNREAD = new LongVector(0);

    private final ScanPlan plan;
    private final Evaluator evaluator;
    private final BitSet wanted;
    private final Filter keyFilter;
    private final List<Test> keys = new ArrayList<>();
    private final @Nullable Test condition;
    private final @Nullable TopRows top;
    private BitSet emitted = new BitSet();
    private boolean testsLate;
    private volatile boolean cancelled;

    /** The tests of a scan without stages; null if it has no condition either. */
    public static @Nullable RowTests of(ScanPlan plan, SourceReaderContext reader) {
        return plan.condition() == null
                ? null
                : new RowTests(
                        plan,
                        Demand.all(rows -> {}, plan.columns().size()),
                        new Evaluator(
                                reader.getUserCodeClassLoader().asClassLoader(),
                                ((RichSourceReaderContext) reader).getRuntimeContext()));
    }

    /** @param evaluator is closed with this object */
    public RowTests(ScanPlan plan, Demand demand, Evaluator evaluator) {
        this.plan = plan;
        this.evaluator = evaluator;
        this.wanted = demand.columns().get(0, plan.columns().size());
        this.condition = plan.condition() == null
                ? null
                : new Test(plan.condition(), evaluator.filter(plan.condition())::passing);
        this.top = demand.top() != null && isStored(demand.top().key().value()) ? demand.top() : null;
        List<Filter> filters = new ArrayList<>(List.of(plan.implied()));
        for (KeyFilter filter : demand.keys().stream()
                .filter(each -> isStored(each.key()) && !each.key().makesStrings())
                .distinct()
                .toList()) {
            Kernel key = evaluator.sortable(filter.key());
            Function<LeafVector, int[]> test = filter.values().newTest();
            keys.add(new Test(filter.key(), rows -> test.apply(key.leaf(rows))));
            ColumnRef column = plan.columnOf(filter.key());
            if (column != null) {
                filters.add(Filter.or(List.of(
                        Filter.in(column, filter.values().toValueSet(MOST_LISTED_KEYS)),
                        filter.values().matchesNull() ? Filter.isNull(column) : Filter.none())));
            }
        }
        this.keyFilter = Filter.and(filters);
    }

    /** A filter that every row passes which the later stages may still need. It tightens as a Top-N goes on. */
    public Filter runtimeFilter() {
        ColumnRef column = top == null ? null : plan.columnOf(top.key().value());
        return top == null || column == null ? keyFilter : top.asFilter(column);
    }

    /** Makes the thread that reads give up soon. */
    public void cancel() {
        cancelled = true;
    }

    @Override
    public void close() {
        evaluator.close();
    }

    /** The next rows that pass the condition, with a vector for each of the plan's columns; null at the end. */
    @Nullable
    Batch next(FileScan scan) {
        while (true) {
            checkNotCancelled();
            Batch read = scan.nextInRowGroup();
            if (read != null) {
                Batch batch = read.withColumns(spread(emitted, read));
                batch = testsLate ? afterCondition(batch) : batch;
                if (batch.size() > 0) {
                    return batch;
                }
            } else if (!enterRowGroup(scan)) {
                return null;
            }
        }
    }

    /** The rows that pass the condition, of a batch that has all the plan's columns. */
    Batch afterCondition(Batch batch) {
        int[] passing = condition == null ? null : condition.apply(RowBatch.of(batch.columns(), batch.size()));
        return passing == null || passing.length == batch.size() ? batch : batch.take(passing, passing.length);
    }

    private boolean enterRowGroup(FileScan scan) {
        testsLate = condition != null && top == null && !isWorthAPass(condition);
        emitted = (BitSet) wanted.clone();
        if (condition != null && testsLate) {
            emitted.or(condition.columns);
        }
        // A key test that was given up gets another trial, as the next row group may differ.
        List<Test> early = keys.stream()
                .filter(test -> !contains(test.columns, emitted) || condition != null)
                .sorted(Comparator.comparingDouble(Test::passRate))
                .toList();
        List<ColumnRef> tested = new ArrayList<>();
        early.stream()
                .filter(test -> test.passRate() <= SELECTIVE)
                .forEach(test -> tested.addAll(columns(test.columns)));
        tested.addAll(condition == null || testsLate ? List.of() : columns(condition.columns));
        tested.addAll(top == null ? List.of() : columns(top.key().value().inputs()));
        if (!scan.nextRowGroup(runtimeFilter(), tested, columns(emitted))) {
            return false;
        }
        early.forEach(test -> scan.select(passing(scan, test, scan.selection(), true)));
        if (top != null) {
            selectTop(scan, top);
        } else if (condition != null && !testsLate) {
            scan.select(passing(scan, condition, scan.selection(), false));
        }
        return true;
    }

    private boolean isWorthAPass(Test test) {
        return !contains(test.columns, wanted) && (test.passRate() <= SELECTIVE || !test.columns.intersects(wanted));
    }

    /** Tries the most promising pages first, so that their values rule out the other pages. */
    private void selectTop(FileScan scan, TopRows best) {
        Expr value = best.key().value();
        Kernel key = evaluator.sortable(value);
        ColumnRef column = plan.columnOf(value);
        RowSelection first = column == null
                ? scan.selection()
                : scan.extremePages(column, best.key().descending(), best.count());
        Test offer = new Test(value, rows -> best.offer(key.leaf(rows)));
        RowSelection kept = passing(scan, offer, passing(scan, condition, first, false), false);
        RowSelection rest = scan.selection().andNot(first);
        if (!rest.isEmpty()) {
            rest = passing(scan, condition, scan.mightMatch(runtimeFilter(), rest), false);
            kept = kept.or(passing(scan, offer, rest, false));
        }
        // The threshold has tightened since most of these rows passed it.
        scan.select(passing(scan, new Test(value, rows -> best.passing(key.leaf(rows))), kept, false));
    }

    private RowSelection passing(FileScan scan, @Nullable Test test, RowSelection rows, boolean mayGiveUp) {
        if (test == null) {
            return rows;
        }
        RowSelection.Builder kept = new RowSelection.Builder(rows.size());
        test.startRowGroup();
        scan.read(columns(test.columns), rows, batch -> {
            checkNotCancelled();
            for (int row : test.apply(RowBatch.of(spread(test.columns, batch), batch.size()))) {
                kept.add(batch.rowInGroup(row));
            }
            boolean givesUp = mayGiveUp && test.seen >= TRIAL_ROWS && test.passRate() > SELECTIVE;
            if (givesUp) {
                kept.addRange(batch.rowInGroup(batch.size() - 1) + 1, rows.size());
            }
            return !givesUp;
        });
        return rows.and(kept.build());
    }

    /** Puts the vectors that were read for some columns at those columns' indexes. */
    private List<Vector> spread(BitSet indexes, Batch batch) {
        List<Vector> vectors = new ArrayList<>(plan.columns().size());
        for (int index = 0, next = 0; index < plan.columns().size(); index++) {
            vectors.add(indexes.get(index) ? batch.columns().get(next++) : UNREAD);
        }
        return vectors;
    }

    private List<ColumnRef> columns(BitSet indexes) {
        return indexes.stream().mapToObj(plan.columns()::get).toList();
    }

    /** Whether an expression reads no metadata column. */
    private boolean isStored(Expr value) {
        return value.inputs().length() <= plan.columns().size();
    }

    private void checkNotCancelled() {
        if (cancelled) {
            throw new CancellationException("The scan was cancelled");
        }
    }

    private static boolean contains(BitSet all, BitSet some) {
        return some.stream().allMatch(all::get);
    }

    /** A test of some columns, with the share of rows that it has kept lately. */
    private static final class Test {
        private final BitSet columns;
        private final Function<RowBatch, int[]> test;
        private long seen;
        private long passed;

        Test(Expr expression, Function<RowBatch, int[]> test) {
            this.columns = expression.inputs();
            this.test = test;
        }

        int[] apply(RowBatch rows) {
            int[] passing = test.apply(rows);
            seen += rows.size();
            passed += passing.length;
            return passing;
        }

        void startRowGroup() {
            seen = 0;
            passed = 0;
        }

        double passRate() {
            return (double) passed / (double) Math.max(1, seen);
        }
    }
}
