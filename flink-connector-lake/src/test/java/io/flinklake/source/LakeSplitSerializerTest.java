package io.flinklake.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.index.CoveringSplit;
import io.flinklake.index.Index;
import io.flinklake.index.IndexDefinition;
import io.flinklake.index.SegmentFile;
import io.flinklake.parquet.format.ByteRange;
import io.flinklake.scan.file.FileTask;
import io.flinklake.value.SortableValue;
import java.io.IOException;
import java.util.List;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.types.StringValue;
import org.junit.jupiter.api.Test;
import org.roaringbitmap.RoaringBitmap;

class LakeSplitSerializerTest {
    private final LakeSplitSerializer serializer = new LakeSplitSerializer();

    @Test
    void aSplitOfVersionOneIsStillRead() throws IOException {
        DataOutputSerializer out = new DataOutputSerializer(64);
        out.writeInt(3);
        out.writeLong(4);
        out.writeLong(900);
        out.writeLong(17);
        StringValue.writeString("file:/a.parquet", out);
        out.writeLong(1000);
        out.writeLong(-1);
        out.writeBoolean(false);
        out.writeInt(0);
        out.writeInt(0);

        assertThat(serializer.deserialize(1, out.getCopyOfBuffer()))
                .isEqualTo(new LakeSplit(3, FileTask.of("file:/a.parquet", 1000), new ByteRange(4, 900), 17));
    }

    @Test
    void aSelectionAndACoveringSplitSurvive() throws IOException {
        FileTask file = FileTask.of("file:/a.parquet", 1000, 50);
        CoveringSplit covering = new CoveringSplit(
                new SegmentFile("file:/s.parquet", 99, 40, List.of(1, -2)),
                List.of(new IndexDefinition.KeyColumn(2, true)),
                List.of(new Index.Member(4, file)),
                new CoveringSplit.Slice("STRING", SortableValue.of(new byte[] {1}), null),
                new CoveringSplit.Progress(4, 7, 0, 9));

        for (LakeSplit split : List.of(
                LakeSplit.of(1, covering),
                new LakeSplit(2, file.selecting(RoaringBitmap.bitmapOf(5, 70_000)), ByteRange.WHOLE_FILE, 6))) {
            assertThat(serializer.deserialize(serializer.getVersion(), serializer.serialize(split)))
                    .isEqualTo(split);
        }
    }
}
