package io.flinklake.planner;

import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the rules have to say about a plan. It goes to the log, and to {@code EXPLAIN PLAN_ADVICE} if that is running. */
public final class PlanAdvice {
    private static final Logger LOG = LoggerFactory.getLogger(PlanAdvice.class);
    private static final ThreadLocal<@Nullable Set<String>> COLLECTED = new ThreadLocal<>();

    private PlanAdvice() {}

    public static void note(TableSourceTable table, String advice) {
        note(table.contextResolvedTable().getIdentifier().asSummaryString(), advice);
    }

    public static void note(String subject, String advice) {
        String line = subject + ": " + advice;
        LOG.info("{}", line);
        Set<String> lines = COLLECTED.get();
        if (lines != null) {
            lines.add(line);
        }
    }

    /** Makes an explanation, and appends what was noted meanwhile. */
    public static String appendTo(Supplier<String> explanation) {
        Set<String> lines = new LinkedHashSet<>();
        COLLECTED.set(lines);
        try {
            String text = explanation.get();
            return lines.isEmpty() ? text : text + "\n== Lake Advice ==\n" + String.join("\n", lines) + "\n";
        } finally {
            COLLECTED.remove();
        }
    }
}
