package io.flinklake.planner;

import io.flinklake.table.LakeTableSink;
import io.flinklake.table.options.LakeOptions;
import java.util.List;
import java.util.Set;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.TableScan;
import org.apache.calcite.rel.hint.RelHint;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.api.config.TableConfigOptions;
import org.apache.flink.table.catalog.ContextResolvedTable;
import org.apache.flink.table.planner.delegation.PlannerBase;
import org.apache.flink.table.planner.hint.FlinkHints;
import org.apache.flink.table.planner.plan.nodes.calcite.Sink;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;

/**
 * Refuses to compile a plan that would lose an OPTIONS hint or a time travel clause. A compiled plan stores only the
 * name of a temporary table, so at execution the table has just the options of its DDL.
 */
public final class CompiledPlanCheck {
    /** Options that may be lost, because they change how a job runs but not its result. */
    private static final Set<String> HARMLESS = Set.of(
            LakeOptions.SCAN_INDEX.key(),
            LakeOptions.SCAN_PRUNING.key(),
            LakeOptions.SCAN_PARALLELISM.key(),
            LakeOptions.SCAN_DISCOVERY_INTERVAL.key(),
            LakeOptions.SINK_PARALLELISM.key(),
            LakeOptions.SINK_COMPACTION.key());

    private CompiledPlanCheck() {}

    public static RelNode apply(RelNode root, FlinkOptimizeContext context) {
        LakeScans.rewriteWithSubqueries(root, node -> {
            TableSourceTable scanned = LakeScans.tableOf(node);
            if (scanned != null) {
                check(scanned.contextResolvedTable(), ((TableScan) node).getHints(), context);
            } else if (node instanceof Sink sink && sink.tableSink() instanceof LakeTableSink) {
                check(sink.contextResolvedTable(), sink.hints(), context);
            }
            return node;
        });
        return root;
    }

    private static void check(ContextResolvedTable table, List<RelHint> hints, FlinkOptimizeContext context) {
        boolean storesAll = context.getTableConfig().get(TableConfigOptions.PLAN_COMPILE_CATALOG_OBJECTS)
                == TableConfigOptions.CatalogPlanCompilation.ALL;
        if (table.isAnonymous() || (table.isPermanent() && storesAll)) {
            return;
        }
        List<String> lost = hints.stream()
                .filter(hint -> hint.hintName.equalsIgnoreCase(FlinkHints.HINT_NAME_OPTIONS))
                .flatMap(hint -> hint.kvOptions.keySet().stream())
                .filter(option -> !HARMLESS.contains(option))
                .map(option -> option.equals(LakeOptions.SCAN_AS_OF.key())
                        ? "FOR SYSTEM_TIME AS OF"
                        : "the hint '" + option + "'")
                .toList();
        if (!lost.isEmpty() && isCompiling()) {
            throw new ValidationException(
                    "Cannot compile a plan with %s on table %s: Flink would store only the table's name. Put the option into the table's DDL, or use a table that is not temporary and leave '%s' at ALL."
                            .formatted(
                                    lost.get(0),
                                    table.getIdentifier().asSummaryString(),
                                    TableConfigOptions.PLAN_COMPILE_CATALOG_OBJECTS.key()));
        }
    }

    /** Whether a plan is being compiled. This inspects the call stack, since Flink does not tell an optimizer step. */
    public static boolean isCompiling() {
        return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
                .walk(frames -> frames.anyMatch(frame -> frame.getMethodName().equals("compilePlan")
                        && PlannerBase.class.isAssignableFrom(frame.getDeclaringClass())));
    }
}
