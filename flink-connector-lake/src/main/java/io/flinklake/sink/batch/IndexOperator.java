package io.flinklake.sink.batch;

import io.flinklake.index.SegmentWriter;
import io.flinklake.metastore.TableLocation;
import io.flinklake.write.sort.SortSpace;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.CommittableWithLineage;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.runtime.operators.TableStreamOperator;

/** Indexes the files that a batch writer has finished, on their way to the committer. */
final class IndexOperator extends TableStreamOperator<CommittableMessage<WriteResult>>
        implements OneInputStreamOperator<CommittableMessage<WriteResult>, CommittableMessage<WriteResult>> {
    private static final long serialVersionUID = 1L;

    private final TableLocation location;

    IndexOperator(TableLocation location) {
        this.location = location;
    }

    @Override
    public void processElement(StreamRecord<CommittableMessage<WriteResult>> record) throws InterruptedException {
        if (record.getValue() instanceof CommittableWithLineage<WriteResult> result) {
            SegmentWriter.indexNewFiles(
                    location,
                    result.getCommittable().files(),
                    new SortSpace(getContainingTask().getEnvironment(), computeMemorySize()));
        }
        output.collect(record);
    }
}
