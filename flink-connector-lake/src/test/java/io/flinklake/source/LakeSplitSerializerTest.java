package io.flinklake.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.index.CoveringSplit;
import io.flinklake.index.Index;
import io.flinklake.index.IndexDefinition;
import io.flinklake.index.SegmentFile;
import io.flinklake.parquet.format.ByteRange;
import io.flinklake.read.LakeSplit;
import io.flinklake.scan.file.FileTask;
import io.flinklake.value.SortableValue;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.roaringbitmap.RoaringBitmap;

class LakeSplitSerializerTest {
    private final LakeSplitSerializer serializer = new LakeSplitSerializer();

    @Test
    void aSplitOfALaterVersionIsRefused() {
        assertThatThrownBy(() -> serializer.deserialize(3, new byte[0]))
                .hasMessageContaining("a newer flink-lake wrote it");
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
