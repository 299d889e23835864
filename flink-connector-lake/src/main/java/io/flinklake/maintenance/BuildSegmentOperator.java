package io.flinklake.maintenance;

import io.flinklake.index.IndexDefinition;
import io.flinklake.index.SegmentWriter;
import io.flinklake.metastore.TableLocation;
import io.flinklake.scan.file.FileTask;
import io.flinklake.write.sort.SortSpace;
import java.io.IOException;
import java.util.List;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.runtime.operators.TableStreamOperator;
import org.jspecify.annotations.Nullable;

/** Builds one index segment for each input record, which is the number of a group of files. */
final class BuildSegmentOperator extends TableStreamOperator<Void> implements OneInputStreamOperator<Long, Void> {
    private static final long serialVersionUID = 1L;

    private final TableLocation location;
    private final IndexDefinition index;
    private final List<List<FileTask>> groups;
    private transient @Nullable SegmentWriter writer;

    BuildSegmentOperator(TableLocation location, IndexDefinition index, List<List<FileTask>> groups) {
        this.location = location;
        this.index = index;
        this.groups = groups;
    }

    @Override
    public void processElement(StreamRecord<Long> number) throws IOException, InterruptedException {
        if (writer == null) {
            writer = new SegmentWriter(location, location.load(), index);
        }
        LOG.info(
                "Building segment {} of {} for index {} of {}",
                number.getValue() + 1,
                groups.size(),
                index.name(),
                location);
        writer.write(
                groups.get(Math.toIntExact(number.getValue())),
                new SortSpace(getContainingTask().getEnvironment(), computeMemorySize()));
    }
}
