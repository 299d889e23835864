package io.flinklake.e2e.tester;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.stream.IntStream;

/**
 * The role of a query: the types of its columns, which are named {@code c0}, {@code c1} and so on.
 *
 * @param keys how many leading columns tell its rows apart and are never NULL; 0 if that is not known
 * @param updating whether it takes rows back when it runs as a stream
 */
record QueryShape(List<Type> types, int keys, boolean updating) {
    static QueryShape of(List<Type> types) {
        return new QueryShape(types, 0, false);
    }

    static QueryShape of(Node query) {
        return (QueryShape) query.role();
    }

    static Node selectList(List<Node> values) {
        return Node.list(IntStream.range(0, values.size())
                .mapToObj(column -> Node.text("%s AS c" + column, values.get(column)))
                .toList());
    }

    /** The names of the first so many columns, each followed by the suffix. */
    static String names(int count, String suffix) {
        return IntStream.range(0, count)
                .mapToObj(column -> "c" + column + suffix)
                .collect(joining(", "));
    }

    List<Column> columns() {
        return IntStream.range(0, types.size())
                .mapToObj(column -> Column.of("c" + column, types.get(column)))
                .toList();
    }
}
