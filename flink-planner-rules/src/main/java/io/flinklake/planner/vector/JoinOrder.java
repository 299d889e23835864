package io.flinklake.planner.vector;

import static java.util.Objects.requireNonNull;

import io.flinklake.exec.Join;
import io.flinklake.expr.Expr;
import io.flinklake.expr.Op;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs a {@link JoinGraph} from one input outwards. Each step joins the input that leaves the fewest rows. */
final class JoinOrder {
    private final JoinGraph graph;
    private final JoinPlanner planner;
    private final int readers;
    private final List<Join.Key> keys;
    private final List<Expr> conditions;
    private final BitSet joined = new BitSet();

    /** For each column of the graph, its place among the columns of the inputs that are joined so far. */
    private final int[] places;

    private Fragment result;

    JoinOrder(JoinGraph graph, int first, Fragment driver, JoinPlanner planner, int readers) {
        this.graph = graph;
        this.planner = planner;
        this.readers = readers;
        this.keys = new ArrayList<>(graph.keys);
        this.conditions = new ArrayList<>(graph.conditions);
        this.places = new int[graph.width()];
        this.result = driver;
        place(first, driver, 0);
        joined.set(first);
    }

    /** @param sides for each input, the fragment that computes all its rows; null for the first */
    Fragment run(Join.Kind kind, List<@Nullable Fragment> sides) {
        while (joined.cardinality() < sides.size()) {
            int next = IntStream.range(0, sides.size())
                    .filter(input -> !joined.get(input))
                    .boxed()
                    .min(Comparator.comparingDouble(input -> cost(input, requireNonNull(sides.get(input)))))
                    .orElseThrow();
            join(kind, next, requireNonNull(sides.get(next)));
        }
        return kind.emitsPairs()
                ? result.select(graph.output.stream().map(this::placed).toList())
                : result;
    }

    private double cost(int input, Fragment side) {
        List<Expr> own = keysTo(input).stream()
                .map(key -> key.right().shift(-graph.firstColumnOf(input)))
                .toList();
        return own.isEmpty() ? side.result().rows() : side.result().matchesPerRow(own);
    }

    private void join(Join.Kind kind, int input, Fragment side) {
        List<Join.Key> used = keysTo(input);
        keys.removeIf(key -> used.contains(key) || used.contains(swapped(key)));
        place(input, side, result.columns().size());
        joined.set(input);
        // A key that reads this input on both of its sides cannot be hashed.
        for (Join.Key key : List.copyOf(keys)) {
            if (isJoined(key.left()) && isJoined(key.right())) {
                keys.remove(key);
                conditions.add(asCondition(key));
            }
        }
        List<Expr> tests = conditions.stream().filter(this::isJoined).toList();
        conditions.removeAll(tests);
        result = planner.join(
                kind,
                result,
                side,
                used.stream()
                        .map(key -> new Join.Key(
                                placed(key.left()),
                                key.right().shift(-graph.firstColumnOf(input)),
                                key.nullEqualsNull()))
                        .toList(),
                tests.stream().map(this::placed).toList(),
                readers);
    }

    /** The keys between what is joined so far, on their left, and an input. */
    private List<Join.Key> keysTo(int input) {
        return keys.stream()
                .flatMap(key -> Stream.of(key, swapped(key)))
                .filter(key -> isJoined(key.left())
                        && graph.inputsOf(key.right()).cardinality() == 1
                        && graph.inputsOf(key.right()).get(input))
                .toList();
    }

    private boolean isJoined(Expr value) {
        return graph.inputsOf(value).stream().allMatch(joined::get);
    }

    private void place(int input, Fragment fragment, int first) {
        for (int i = 0; i < fragment.columns().size(); i++) {
            places[graph.firstColumnOf(input) + i] = first + i;
        }
    }

    private Expr placed(Expr value) {
        return value.replace(column -> new Expr.Input(places[column.index()], column.name(), column.type()));
    }

    private static Join.Key swapped(Join.Key key) {
        return new Join.Key(key.right(), key.left(), key.nullEqualsNull());
    }

    private static Expr asCondition(Join.Key key) {
        Expr equal = Expr.test(Op.EQUAL, key.left(), key.right());
        return key.nullEqualsNull()
                ? Expr.test(
                        Op.OR,
                        equal,
                        Expr.test(Op.AND, Expr.test(Op.IS_NULL, key.left()), Expr.test(Op.IS_NULL, key.right())))
                : equal;
    }
}
