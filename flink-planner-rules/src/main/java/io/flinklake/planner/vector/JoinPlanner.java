package io.flinklake.planner.vector;

import static java.util.Objects.requireNonNull;

import io.flinklake.exec.Join;
import io.flinklake.expr.Expr;
import io.flinklake.planner.LakeScans;
import io.flinklake.planner.expression.Unsupported;
import io.flinklake.table.options.LakeJobOptions;
import io.flinklake.value.SortableValues;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.calcite.rel.core.JoinRelType;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalJoinBase;
import org.jspecify.annotations.Nullable;

/** Decides whether a join runs in a scan, which input's scan that is, and which side is hashed. */
final class JoinPlanner {
    /** The left side is hashed if the right one has this many times as many rows to read. */
    private static final double LOPSIDED = 8;

    /** Every reader computes the right side. Together they may read this many times what the join reads otherwise. */
    private static final double MOST_REPETITION = 4;

    /** A side of so few rows costs too little to matter. */
    private static final double FEW_ROWS = 100_000;

    /** If the estimate of a filter is wrong, the hashed side may be this many times as large as is allowed. */
    private static final double MOST_EXCESS = 4;

    private static final int READERS_IF_UNKNOWN = 8;

    private final long mostBytes;
    private final @Nullable String refusal;

    /** @param refusal why all joins of the statement are left to Flink, or null */
    JoinPlanner(long mostBytes, @Nullable String refusal) {
        this.mostBytes = mostBytes;
        this.refusal = refusal;
    }

    @Nullable
    Fragment plan(BatchPhysicalJoinBase join, FragmentBuilder fragments) {
        if (LakeScans.nodes(join).noneMatch(node -> LakeScans.tableOf(node) != null)) {
            return null;
        }
        if (refusal != null) {
            throw new Unsupported(refusal);
        }
        JoinRelType type = join.getJoinType();
        Join.Kind kind =
                switch (type) {
                    case INNER -> Join.Kind.INNER;
                    case LEFT, RIGHT -> Join.Kind.LEFT;
                    case SEMI -> Join.Kind.SEMI;
                    case ANTI -> Join.Kind.ANTI;
                    default -> throw new Unsupported("it is a " + type + " join");
                };
        JoinGraph graph = new JoinGraph(join, type == JoinRelType.INNER);
        List<@Nullable Fragment> sides = new ArrayList<>();
        graph.inputs.forEach(input -> sides.add(fragments.sides().unordered(input)));
        int first = type == JoinRelType.RIGHT ? 1 : 0;
        Fragment driver = null;
        if (sides.stream().allMatch(Objects::nonNull)) {
            first = type == JoinRelType.INNER ? largest(sides) : first;
            driver = fragments.unordered(graph.inputs.get(first));
        }
        if (driver == null) {
            throw new Unsupported("one of its inputs does not run in a lake scan");
        }
        int readers = fragments.readersOf(driver);
        return new JoinOrder(graph, first, driver, this, readers <= 0 ? READERS_IF_UNKNOWN : readers).run(kind, sides);
    }

    /** Joins two fragments. The keys and the conditions are over their projections' columns. */
    Fragment join(
            Join.Kind kind, Fragment left, Fragment right, List<Join.Key> keys, List<Expr> conditions, int readers) {
        Fragment probing = left.projected();
        Estimate own = probing.result();
        Estimate other = right.result();
        if (other.scanned() > FEW_ROWS
                && readers * other.scanned() > MOST_REPETITION * (own.scanned() + other.scanned())) {
            throw new Unsupported("each of the scan's readers would have to read about %,d rows for its other side"
                    .formatted(Math.round(other.scanned())));
        }
        boolean leftFits = fits(probing, 1);
        boolean rightFits = fits(right, readers);
        if (!leftFits && !rightFits) {
            throw new Unsupported(
                    "neither side is expected to fit in '%s'".formatted(LakeJobOptions.MAX_JOIN_SIZE.key()));
        }
        // A side that turns out too large for the memory changes places with the other, which must then be simple as
        // well.
        Fragment.concat(probing.columns(), right.columns()).forEach(Aggregates::primitive);
        boolean holdsLeft = !rightFits
                || (leftFits && !keys.isEmpty() && other.rows() > FEW_ROWS && other.scanned() > LOPSIDED * own.rows());
        Join stage = new Join(
                kind,
                Expr.types(probing.columns()),
                right.toRelation(),
                keys,
                conditions.isEmpty() ? null : Expr.and(conditions),
                holdsLeft);
        double matches = other.matchesPerRow(keys.stream().map(Join.Key::right).toList())
                * (conditions.isEmpty() ? 1 : Estimate.GUESS);
        double factor =
                switch (kind) {
                    case INNER -> matches;
                    case LEFT -> Math.max(1, matches);
                    case SEMI -> Math.min(1, matches);
                    case ANTI -> Math.max(Estimate.GUESS, 1 - matches);
                };
        List<Expr> emitted =
                kind.emitsPairs() ? Fragment.concat(probing.columns(), right.columns()) : probing.columns();
        return probing.then(stage, emitted, own.joined(other, factor, kind.emitsPairs()))
                .needing(false, right.mayHoldManyGroups());
    }

    /** The input that has the most rows. It drives the join, so that it need not be held. */
    private static int largest(List<@Nullable Fragment> inputs) {
        return IntStream.range(0, inputs.size())
                .boxed()
                .max(Comparator.comparingDouble(
                        input -> requireNonNull(inputs.get(input)).estimate().unfiltered()))
                .orElseThrow();
    }

    /**
     * Whether some copies of a side are small enough to hash. They may well exceed the heap: a few more passes over the other
     * side cost less than Flink's join.
     */
    private boolean fits(Fragment side, int copies) {
        double width = (double) copies
                * (2 * Long.BYTES
                        + Expr.types(side.columns()).stream()
                                .mapToInt(type -> SortableValues.areBytes(type) ? 4 * Long.BYTES : Long.BYTES)
                                .sum());
        return side.estimate().rows() * width <= mostBytes
                && side.estimate().scanned() * width <= MOST_EXCESS * mostBytes;
    }
}
