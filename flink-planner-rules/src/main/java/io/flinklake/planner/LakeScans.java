package io.flinklake.planner;

import io.flinklake.table.LakeTableSink;
import io.flinklake.table.LakeTableSource;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.TableScan;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.rex.RexSubQuery;
import org.apache.flink.table.planner.plan.nodes.calcite.Sink;
import org.apache.flink.table.planner.plan.schema.IntermediateRelTable;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;
import org.jspecify.annotations.Nullable;

/** Finds scans of lake tables in a plan. */
public final class LakeScans {
    private LakeScans() {}

    /** The table that the node scans, if it is a scan of a lake table. */
    public static @Nullable TableSourceTable tableOf(RelNode node) {
        TableSourceTable table =
                node instanceof TableScan scan ? scan.getTable().unwrap(TableSourceTable.class) : null;
        return table != null && table.tableSource() instanceof LakeTableSource ? table : null;
    }

    /** The nodes of a plan, each before its inputs. It does not look into subqueries. */
    public static Stream<RelNode> nodes(RelNode root) {
        return Stream.concat(Stream.of(root), root.getInputs().stream().flatMap(LakeScans::nodes));
    }

    /** Whether a plan reads or writes a lake table, in its subqueries too. */
    public static boolean touchesLake(RelNode root) {
        return (root instanceof Sink sink && sink.tableSink() instanceof LakeTableSink)
                || scans(root).stream().anyMatch(LakeScans::readsLake);
    }

    /** The scans of any table in a plan and in its subqueries. */
    public static List<TableScan> scans(RelNode root) {
        return nodesWithSubqueries(root).stream()
                .filter(TableScan.class::isInstance)
                .map(TableScan.class::cast)
                .toList();
    }

    public static List<RelNode> nodesWithSubqueries(RelNode root) {
        List<RelNode> nodes = new ArrayList<>();
        rewriteWithSubqueries(root, node -> {
            nodes.add(node);
            return node;
        });
        return nodes;
    }

    /** Whether a scan reads a lake table, either directly or through a sub-plan that a statement set shares. */
    public static boolean readsLake(TableScan scan) {
        return scan.getTable() instanceof IntermediateRelTable shared
                ? touchesLake(shared.relNode())
                : tableOf(scan) != null;
    }

    /** Like {@link #rewrite}, but also rewrites the plans of subqueries inside expressions. */
    public static RelNode rewriteWithSubqueries(RelNode root, UnaryOperator<RelNode> change) {
        RexShuttle subqueries = new RexShuttle() {
            @Override
            public RexNode visitSubQuery(RexSubQuery query) {
                RexSubQuery visited = (RexSubQuery) super.visitSubQuery(query);
                RelNode changed = rewriteWithSubqueries(visited.rel, change);
                return changed.equals(visited.rel) ? visited : visited.clone(changed);
            }
        };
        return rewrite(root, node -> change.apply(node.accept(subqueries)));
    }

    /** Applies a change to each node, bottom-up. A node with several parents stays shared. */
    public static RelNode rewrite(RelNode root, UnaryOperator<RelNode> change) {
        return rewrite(root, change, new IdentityHashMap<>());
    }

    private static RelNode rewrite(
            RelNode node, UnaryOperator<RelNode> change, IdentityHashMap<RelNode, RelNode> done) {
        RelNode rewritten = done.get(node);
        if (rewritten == null) {
            List<RelNode> inputs = node.getInputs().stream()
                    .map(input -> rewrite(input, change, done))
                    .toList();
            rewritten = change.apply(inputs.equals(node.getInputs()) ? node : node.copy(node.getTraitSet(), inputs));
            done.put(node, rewritten);
        }
        return rewritten;
    }
}
