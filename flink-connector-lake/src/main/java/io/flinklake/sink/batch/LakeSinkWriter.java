package io.flinklake.sink.batch;

import io.flinklake.sink.IndexedKeySearch;
import io.flinklake.sink.KeyLookupOptions;
import io.flinklake.sink.rowlevel.RowChangeReports;
import io.flinklake.write.TableWriter;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.rowlevel.CommitValidation;
import io.flinklake.write.rowlevel.RowChanges;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.metrics.groups.SinkWriterMetricGroup;
import org.apache.flink.table.data.RowData;

/** Writes one subtask's rows. A failed or cancelled subtask deletes its files. */
final class LakeSinkWriter implements CommittingSinkWriter<RowData, WriteResult> {
    private final TableWriter files;
    private final CommitValidation rules;
    private final KeyLookupOptions lookups;
    private final SinkWriterMetricGroup metrics;
    private final RowChanges changes = new RowChanges();

    LakeSinkWriter(WritePlan plan, KeyLookupOptions lookups, SinkWriterMetricGroup metrics) {
        this.lookups = lookups;
        this.files = plan.newWriter();
        this.rules = plan.validation();
        this.metrics = metrics;
    }

    @Override
    public void write(RowData row, Context context) throws IOException {
        if (RowChangeReports.is(row)) {
            changes.add(RowChangeReports.read(row));
        } else {
            files.write(row);
        }
    }

    /**
     * Refuses a flush before the end of the input. That can happen because this sink also serves bounded streams
     * without checkpointing, for which a user can still request a savepoint.
     */
    @Override
    public void flush(boolean endOfInput) {
        if (!endOfInput) {
            throw savepointRefusal();
        }
    }

    /**
     * Returns a result even if no file was written, because an insert of no rows can still create or empty the table.
     */
    @Override
    public Collection<WriteResult> prepareCommit() throws IOException {
        List<WrittenFile> written = files.complete();
        for (WrittenFile file : written) {
            metrics.getNumRecordsSendCounter().inc(file.metrics().recordCount());
            metrics.getNumBytesSendCounter().inc(file.bytes());
        }
        changes.rowsWithSameKeys()
                .addAll(rules.rowsWithSameKeys(written, new IndexedKeySearch(lookups.indexes()), lookups.cacheBytes()));
        return List.of(new WriteResult(written, changes));
    }

    @Override
    public void close() {
        files.close();
    }

    static IllegalStateException savepointRefusal() {
        return new IllegalStateException(
                "Cannot take a savepoint of a statement that commits once, at its end. Nothing was changed. Run it again, with checkpointing on if it needs savepoints.");
    }
}
