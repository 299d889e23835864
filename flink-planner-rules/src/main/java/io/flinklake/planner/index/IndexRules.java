package io.flinklake.planner.index;

import io.flinklake.index.IndexChoice;
import io.flinklake.planner.LakeScans;
import io.flinklake.planner.PlanAdvice;
import io.flinklake.table.LakeTableSource;
import io.flinklake.table.StatementContext;
import io.flinklake.table.options.LakeJobOptions;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.function.Function;
import org.apache.calcite.plan.hep.HepPlanner;
import org.apache.calcite.plan.hep.HepProgram;
import org.apache.calcite.plan.hep.HepProgramBuilder;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Snapshot;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalTableSourceScan;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;

/** The step of Flink's optimizer that runs the index rules, once each scan has its final columns and filter. */
public final class IndexRules {
    private IndexRules() {}

    public static RelNode apply(RelNode root, FlinkOptimizeContext context) {
        TableConfig session = context.getTableConfig();
        HepProgramBuilder rules = new HepProgramBuilder().addMatchLimit(1);
        boolean restoring =
                session.getOptional(StateRecoveryOptions.SAVEPOINT_PATH).isPresent();
        // Cache the cost model's choice, so that both selection rules share one estimate for each scan.
        IdentityHashMap<LakeTableSource, IndexChoice> choices = new IdentityHashMap<>();
        Function<TableSourceTable, IndexChoice> chooser =
                table -> choices.computeIfAbsent((LakeTableSource) table.tableSource(), source -> {
                    IndexChoice choice = source.advisor().chooseIndexes(restoring);
                    choice.passedOver().forEach(reason -> PlanAdvice.note(table, reason));
                    return choice;
                });
        rules.addRuleInstance(new IndexSelectionRule(IndexChoice.Use.COVERING, chooser));
        rules.addRuleInstance(new IndexSelectionRule(IndexChoice.Use.BITMAP, chooser));
        rules.addRuleInstance(new InExpansionRule(
                LakeJobOptions.maxBranches(session),
                () -> StatementContext.of(session).savepoint(session, context.getClassLoader())));

        HepProgram program = rules.build();
        Set<RelNode> lookedUp = Collections.newSetFromMap(new IdentityHashMap<>());
        findLookups(root, false, lookedUp);
        return LakeScans.rewrite(root, node -> {
            TableSourceTable table = node instanceof FlinkLogicalTableSourceScan ? LakeScans.tableOf(node) : null;
            if (table == null) {
                return node;
            }
            if (lookedUp.contains(node)) {
                ((LakeTableSource) table.tableSource()).advisor().checkForLookups(restoring);
                return node;
            }
            HepPlanner planner = new HepPlanner(program);
            planner.setRoot(node);
            return planner.findBestExp();
        });
    }

    /** Collects the nodes on the table side of lookup joins. A lookup chooses its index at run time, from its keys. */
    private static void findLookups(RelNode node, boolean underSnapshot, Set<RelNode> found) {
        if (underSnapshot) {
            found.add(node);
        }
        node.getInputs().forEach(input -> findLookups(input, underSnapshot || node instanceof Snapshot, found));
    }
}
