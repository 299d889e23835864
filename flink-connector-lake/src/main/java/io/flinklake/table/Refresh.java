package io.flinklake.table;

import io.flinklake.table.options.CatalogOptions;
import io.flinklake.table.options.TableDefinition;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.ValidationException;

/**
 * A job that refreshes a materialized table. Flink runs it as a plain insert, which would leave stale rows behind: those of a job
 * that has started anew, and those of partitions that the query no longer yields.
 */
public final class Refresh {
    private static final Pattern JOB_NAME = Pattern.compile("(?s)Materialized_table_.*_refresh_job");

    private Refresh() {}

    public static boolean isRunning(ReadableConfig session) {
        return session.getOptional(PipelineOptions.NAME)
                .filter(JOB_NAME.asMatchPredicate())
                .isPresent();
    }

    /** Whether a write refreshes a materialized table. Any other write to such a table is refused. */
    static boolean writes(TableDefinition table, ReadableConfig session) {
        boolean isMaterialized = table.options().contains(CatalogOptions.MATERIALIZED);
        if (isMaterialized && !isRunning(session)) {
            throw new ValidationException(
                    "Cannot write to %s: it is a materialized table, whose rows follow from its query. Change its input, or use ALTER MATERIALIZED TABLE."
                            .formatted(table.declared().name()));
        }
        return isMaterialized;
    }

    /** The values of the partition that a batch job refreshes; none if it refreshes the whole table. */
    static Map<String, String> partition(TableDefinition table, ReadableConfig session) {
        Map<String, String> values = table.declared().partitionKeys().isEmpty()
                ? Map.of()
                : LakeSession.of(session).refreshedPartition();
        if (values == null) {
            throw new ValidationException(
                    "Cannot refresh materialized table %s: it is not known which partitions to replace. %s"
                            .formatted(table.declared().name(), PlannerExtension.HOW_TO_ACTIVATE));
        }
        return values;
    }
}
