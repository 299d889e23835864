package io.flinklake.commit.batch;

import io.flinklake.commit.TableCommitter;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.rowlevel.RowChanges;
import java.util.List;
import java.util.UUID;
import org.apache.iceberg.TableOperations;

/** Commits a TRUNCATE TABLE or DROP PARTITION. They remove whole files, and so need no job. */
public final class Truncation {
    private Truncation() {}

    /** Runs a plan of {@link WritePlan#forRemoval}. */
    public static void run(WritePlan plan) {
        TableOperations operations = plan.location().operations();
        new TableCommitter(plan.table(), operations, plan.layout().properties())
                .commitUnchecked(new StatementCommit(
                        plan, operations, UUID.randomUUID().toString(), List.of(), new RowChanges()));
    }

    /** Whether the table has a data file that the plan would remove. */
    public static boolean removesAnything(WritePlan plan) {
        TableOperations operations = plan.location().operations();
        return !ReplacedFiles.find(plan, List.of(), operations.current(), operations.io())
                .isEmpty();
    }
}
