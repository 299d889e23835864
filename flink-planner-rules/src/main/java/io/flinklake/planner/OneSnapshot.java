package io.flinklake.planner;

import io.flinklake.table.LakeTableSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.calcite.rel.RelNode;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalTableSourceScan;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.apache.flink.table.planner.plan.reuse.ScanReuserUtils;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;

/** Has all scans of a table in one batch statement read the same snapshot. */
final class OneSnapshot {
    private OneSnapshot() {}

    /** Each scan takes the table's newest snapshot when it is made, and a commit may come between two of them. */
    static RelNode share(RelNode root, FlinkOptimizeContext context) {
        List<LakeTableSource> earlier = new ArrayList<>();
        return LakeScans.rewrite(
                root,
                node -> LakeScans.withSource(node, source -> {
                    earlier.add(earlier.stream().reduce(source, LakeTableSource::alongside));
                    return earlier.get(earlier.size() - 1);
                }));
    }

    /**
     * Flink merges scans that differ only in their columns into a new one, which takes the newest snapshot again. That
     * does no harm only if no other scan of the table is left.
     */
    static RelNode keep(RelNode root, FlinkOptimizeContext context) {
        Set<TableSourceTable> apart = Collections.newSetFromMap(new IdentityHashMap<>());
        for (List<BatchPhysicalTableSourceScan> ofTable :
                grouped(scans(root), scan -> scan.tableSource().asSummaryString())) {
            Collection<List<BatchPhysicalTableSourceScan>> merged =
                    grouped(ofTable.stream(), scan -> ScanReuserUtils.getDigest(scan, true));
            merged.stream()
                    .filter(group -> merged.size() > 1 && !ScanReuserUtils.reusableWithoutAdjust(group))
                    .flatMap(List::stream)
                    .forEach(scan -> apart.add(scan.tableSourceTable()));
        }
        return LakeScans.rewrite(
                root,
                node -> node instanceof BatchPhysicalTableSourceScan scan && apart.contains(scan.tableSourceTable())
                        ? scan.copy(scan.getTraitSet(), LakeScans.keptApart(scan.tableSourceTable()))
                        : node);
    }

    private static Collection<List<BatchPhysicalTableSourceScan>> grouped(
            Stream<BatchPhysicalTableSourceScan> scans, Function<BatchPhysicalTableSourceScan, String> key) {
        return scans.collect(Collectors.groupingBy(key)).values();
    }

    private static Stream<BatchPhysicalTableSourceScan> scans(RelNode node) {
        Stream<BatchPhysicalTableSourceScan> below = node.getInputs().stream().flatMap(OneSnapshot::scans);
        return node instanceof BatchPhysicalTableSourceScan scan && LakeScans.tableOf(scan) != null
                ? Stream.concat(Stream.of(scan), below)
                : below;
    }
}
