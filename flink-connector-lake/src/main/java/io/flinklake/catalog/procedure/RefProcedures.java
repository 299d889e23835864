package io.flinklake.catalog.procedure;

import io.flinklake.maintenance.Refs;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** The procedures for tags and branches. */
public final class RefProcedures {
    private RefProcedures() {}

    /** {@code create_tag}: names a snapshot, and keeps it from expiring. */
    public record CreateTag(TableResolver tables) implements Procedure {
        @ProcedureHint(
                arguments = {
                    @ArgumentHint(name = "table", type = @DataTypeHint("STRING")),
                    @ArgumentHint(name = "tag", type = @DataTypeHint("STRING")),
                    @ArgumentHint(name = "snapshot_id", type = @DataTypeHint("BIGINT"), isOptional = true),
                    @ArgumentHint(name = "retain", type = @DataTypeHint("STRING"), isOptional = true)
                },
                output = @DataTypeHint("ROW<snapshot_id BIGINT>"))
        public Row[] call(
                ProcedureContext context,
                String table,
                String tag,
                @Nullable Long snapshotId,
                @Nullable String retain) {
            return new Row[] {
                Row.of(refs(tables, table)
                        .createTag(
                                Arguments.required("tag", tag),
                                snapshotId,
                                retain == null ? null : Arguments.duration("retain", retain)))
            };
        }
    }

    /** {@code drop_tag}. */
    public record DropTag(TableResolver tables) implements Procedure {
        @ProcedureHint(
                arguments = {
                    @ArgumentHint(name = "table", type = @DataTypeHint("STRING")),
                    @ArgumentHint(name = "tag", type = @DataTypeHint("STRING"))
                },
                output = @DataTypeHint("ROW<snapshot_id BIGINT>"))
        public Row[] call(ProcedureContext context, String table, String tag) {
            return new Row[] {Row.of(refs(tables, table).dropTag(Arguments.required("tag", tag)))};
        }
    }

    /** {@code create_branch}: starts a line of commits that readers of the table do not see. */
    public record CreateBranch(TableResolver tables) implements Procedure {
        @ProcedureHint(
                arguments = {
                    @ArgumentHint(name = "table", type = @DataTypeHint("STRING")),
                    @ArgumentHint(name = "branch", type = @DataTypeHint("STRING")),
                    @ArgumentHint(name = "snapshot_id", type = @DataTypeHint("BIGINT"), isOptional = true)
                },
                output = @DataTypeHint("ROW<snapshot_id BIGINT>"))
        public Row[] call(ProcedureContext context, String table, String branch, @Nullable Long snapshotId) {
            return new Row[] {Row.of(refs(tables, table).createBranch(Arguments.required("branch", branch), snapshotId))
            };
        }
    }

    /** {@code drop_branch}. */
    public record DropBranch(TableResolver tables) implements Procedure {
        @ProcedureHint(
                arguments = {
                    @ArgumentHint(name = "table", type = @DataTypeHint("STRING")),
                    @ArgumentHint(name = "branch", type = @DataTypeHint("STRING"))
                },
                output = @DataTypeHint("ROW<snapshot_id BIGINT>"))
        public Row[] call(ProcedureContext context, String table, String branch) {
            return new Row[] {Row.of(refs(tables, table).dropBranch(Arguments.required("branch", branch)))};
        }
    }

    /** {@code fast_forward}: gives a branch the later commits of another. */
    public record FastForward(TableResolver tables) implements Procedure {
        @ProcedureHint(
                arguments = {
                    @ArgumentHint(name = "table", type = @DataTypeHint("STRING")),
                    @ArgumentHint(name = "branch", type = @DataTypeHint("STRING")),
                    @ArgumentHint(name = "to", type = @DataTypeHint("STRING"))
                },
                output = @DataTypeHint("ROW<previous_snapshot_id BIGINT, current_snapshot_id BIGINT>"))
        public Row[] call(ProcedureContext context, String table, String branch, String to) {
            Refs.Move move =
                    refs(tables, table).fastForward(Arguments.required("branch", branch), Arguments.required("to", to));
            return new Row[] {Row.of(move.from(), move.to())};
        }
    }

    private static Refs refs(TableResolver tables, String table) {
        return new Refs(tables.location(Arguments.required("table", table)));
    }
}
