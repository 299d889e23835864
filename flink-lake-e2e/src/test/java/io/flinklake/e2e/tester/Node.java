package io.flinklake.e2e.tester;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A piece of SQL as a tree, which can be written in each dialect, varied and shrunk.
 *
 * @param role what the piece is, such as a {@link Type} for an expression. Pieces with equal roles can stand for each
 *     other. Null if there is no such piece
 * @param templates format strings, which the children fill
 * @param features names for what is special about this piece, by which failures are told apart
 * @param simpler gives a simpler piece for the same place; may be null
 * @param variant gives a piece that differs in one detail; may be null
 */
record Node(
        Object role,
        Map<Dialect, String> templates,
        List<Node> children,
        Set<String> features,
        UnaryOperator<Node> simpler,
        Supplier<Node> variant) {
    static final Node NOTHING = text("");
    private static final String VIEW = "view";

    static Node of(Object role, String template, Node... children) {
        return of(role, template, List.of(children));
    }

    static Node of(Object role, String template, List<Node> children) {
        Map<Dialect, String> templates =
                Map.of(Dialect.LAKE, template, Dialect.NEUTRAL, template, Dialect.DUCKDB, template);
        UnaryOperator<Node> literal = role instanceof Type type && !template.equals(type.simplestLiteral())
                ? node -> of(type, type.simplestLiteral())
                : null;
        return new Node(role, templates, children, Set.of(), literal, null);
    }

    /** A piece that nothing else can stand for. */
    static Node text(String template, Node... children) {
        return of(null, template, children);
    }

    /** A piece that can be left out. */
    static Node optional(String template, Node... children) {
        return text(template, children).shrinkingTo(node -> NOTHING);
    }

    static Node list(List<Node> items) {
        return of(null, String.join(", ", Collections.nCopies(items.size(), "%s")), items);
    }

    /** A query in brackets, for use in FROM. */
    static Node derived(Node query) {
        return text("(%s)", query);
    }

    /** A view on the query, for use in FROM. A script creates its views in batch mode, where no change feed can be read. */
    static Node view(Node query) {
        if (query.nodes().anyMatch(node -> node.features.contains(Scans.FEED))) {
            return derived(query);
        }
        return text("%s", query).featuring(VIEW).shrinkingTo(view -> derived(view.children.get(0)));
    }

    Node in(Dialect dialect, String template) {
        Map<Dialect, String> changed = new EnumMap<>(templates);
        changed.put(dialect, template);
        return new Node(role, changed, children, features, simpler, variant);
    }

    /** Gives both references another text than ours. */
    Node elsewhere(String template) {
        return in(Dialect.NEUTRAL, template).in(Dialect.DUCKDB, template);
    }

    Node featuring(String... names) {
        Set<String> all = new TreeSet<>(features);
        all.addAll(List.of(names));
        return new Node(role, templates, children, all, simpler, variant);
    }

    Node shrinkingTo(UnaryOperator<Node> simpler) {
        return new Node(role, templates, children, features, simpler, variant);
    }

    Node varying(Supplier<Node> variant) {
        return new Node(role, templates, children, features, simpler, variant);
    }

    String sql(Dialect dialect) {
        String template = templates.get(dialect);
        String sql = children.isEmpty()
                ? template
                : template.formatted(
                        children.stream().map(child -> child.sql(dialect)).toArray());
        return features.contains(VIEW) ? "v_" + Integer.toHexString(sql.hashCode()) : sql;
    }

    /** The statements that create the views in this piece, innermost first. */
    Stream<String> views(Dialect dialect) {
        boolean isKeptInCatalog = dialect == Dialect.LAKE
                && features.contains(VIEW)
                && sql(dialect).hashCode() % 2 == 0;
        Stream<String> own = features.contains(VIEW)
                ? Stream.of("CREATE %sVIEW IF NOT EXISTS %s AS %s"
                        .formatted(
                                isKeptInCatalog ? "" : "TEMPORARY ",
                                sql(dialect),
                                children.get(0).sql(dialect)))
                : Stream.empty();
        return Stream.concat(children.stream().flatMap(child -> child.views(dialect)), own);
    }

    /** This node and all below it, parents first. */
    Stream<Node> nodes() {
        return Stream.concat(Stream.of(this), children.stream().flatMap(Node::nodes));
    }

    /** A copy in which the node at this position of {@link #nodes} is replaced. */
    Node replacing(int position, Node replacement) {
        if (position == 0) {
            return replacement;
        }
        List<Node> changed = new ArrayList<>(children);
        int rest = position - 1;
        int child = 0;
        while (rest >= changed.get(child).size()) {
            rest -= changed.get(child++).size();
        }
        changed.set(child, changed.get(child).replacing(rest, replacement));
        return new Node(role, templates, changed, features, simpler, variant);
    }

    int size() {
        return 1 + children.stream().mapToInt(Node::size).sum();
    }

    /** A copy that differs in one column, hint or time, and that a planner may therefore take for the original. */
    Node twin(Dice dice) {
        List<Node> nodes = nodes().toList();
        List<Integer> variable = IntStream.range(0, nodes.size())
                .filter(position -> nodes.get(position).variant != null)
                .boxed()
                .toList();
        if (variable.isEmpty()) {
            return this;
        }
        int position = dice.pick(variable);
        return replacing(position, nodes.get(position).variant.get());
    }
}
