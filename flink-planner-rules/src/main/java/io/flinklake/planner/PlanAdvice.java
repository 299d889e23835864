package io.flinklake.planner;

import io.flinklake.table.LakeSession;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.planner.plan.nodes.FlinkRelNode;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;
import org.apache.flink.table.planner.utils.ShortcutUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Collects our rules' advice about a plan. It goes to the log, and into the output of {@code EXPLAIN PLAN_ADVICE}. */
public final class PlanAdvice {
    private static final Logger LOG = LoggerFactory.getLogger(PlanAdvice.class);

    private PlanAdvice() {}

    public static void note(TableSourceTable table, String advice) {
        note(
                table.flinkContext().getTableConfig(),
                table.contextResolvedTable().getIdentifier().asSummaryString(),
                advice);
    }

    public static void note(FlinkRelNode node, String advice) {
        note(ShortcutUtils.unwrapTableConfig(node), node.getRelDetailedDescription(), advice);
    }

    /** Runs an EXPLAIN, and appends the advice that was noted during it. */
    public static String appendTo(TableConfig session, Supplier<String> explanation) {
        Set<String> lines = new LinkedHashSet<>();
        String text = LakeSession.of(session).collectAdvice(lines, explanation);
        return lines.isEmpty() ? text : text + "\n== Lake Advice ==\n" + String.join("\n", lines) + "\n";
    }

    private static void note(TableConfig session, String subject, String advice) {
        String line = subject + ": " + advice;
        LOG.info("{}", line);
        LakeSession.of(session).advise(line);
    }
}
