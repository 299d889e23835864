package io.flinklake.maintenance.compact;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.scan.file.IcebergFiles;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpec;
import org.junit.jupiter.api.Test;

class FileGroupsTest {
    @Test
    void aSinkMergesTinyFilesWithoutASmallOneThatDwarfsThem() {
        assertThat(groupSizes(5000, 9)).isEmpty();
        assertThat(groupSizes(5000, 10)).containsExactly(10);
        assertThat(groupSizes(500, 9)).containsExactly(10);
    }

    /** The sizes of the groups that a sink makes of one file of some rows, and some files of 20 rows. */
    private static List<Integer> groupSizes(long rows, int tinyFiles) {
        PartitionSpec spec = PartitionSpec.unpartitioned();
        List<FileScanTask> files = IntStream.rangeClosed(0, tinyFiles)
                .mapToObj(i -> IcebergFiles.entry(
                        DataFiles.builder(spec)
                                .withPath(i + ".parquet")
                                .withRecordCount(i == 0 ? rows : 20)
                                .withFileSizeInBytes(1000)
                                .build(),
                        spec))
                .toList();
        return FileGroups.forStreamingSink(files, 1 << 30).stream()
                .map(List::size)
                .toList();
    }
}
