package io.flinklake.catalog.procedure;

import io.flinklake.maintenance.expire.ConsumerTag;
import io.flinklake.metastore.TableLocation;
import java.util.List;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.types.Row;

/** {@code drop_consumer}: removes the tags of a stream that has been retired, so that its snapshots can expire. */
public final class DropConsumer implements Procedure {
    private final TableResolver tables;

    DropConsumer(TableResolver tables) {
        this.tables = tables;
    }

    @ProcedureHint(
            arguments = {
                @ArgumentHint(name = "table", type = @DataTypeHint("STRING")),
                @ArgumentHint(name = "consumer_id", type = @DataTypeHint("STRING"))
            },
            output = @DataTypeHint("ROW<dropped_consumer STRING>"))
    public Row[] call(ProcedureContext context, String table, String consumerId) {
        TableLocation location = tables.location(Arguments.required("table", table));
        List<String> known = location.load().refs().keySet().stream()
                .flatMap(tag -> ConsumerTag.consumerOf(tag).stream())
                .distinct()
                .sorted()
                .toList();
        if (!known.contains(Arguments.required("consumer_id", consumerId))) {
            throw new ValidationException("Cannot find consumer '%s' of table %s. Its consumers are %s."
                    .formatted(consumerId, location, known));
        }
        if (!new ConsumerTag(location, consumerId).moveTo(new ConsumerTag.Needs(null, null))) {
            throw new TableException("Cannot drop consumer '%s': the commit to %s did not finish. Run this again."
                    .formatted(consumerId, location));
        }
        return new Row[] {Row.of(consumerId)};
    }
}
