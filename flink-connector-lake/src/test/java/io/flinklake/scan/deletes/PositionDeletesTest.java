package io.flinklake.scan.deletes;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.scan.file.DeleteSource;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.zip.CRC32;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.junit.jupiter.api.Test;
import org.roaringbitmap.RoaringBitmap;

class PositionDeletesTest {
    @Test
    void aRunThatReachesPastItsContainerIsRefused() {
        RoaringBitmap run = RoaringBitmap.bitmapOfRange(60_000, 61_000);
        run.runOptimize();
        byte[] blob = PositionDeletes.toVector(run).array();
        // The run's length comes last before the checksum.
        ByteBuffer.wrap(blob)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putChar(blob.length - Integer.BYTES - Character.BYTES, (char) 9_000);
        CRC32 checksum = new CRC32();
        checksum.update(blob, Integer.BYTES, blob.length - 2 * Integer.BYTES);
        ByteBuffer.wrap(blob).putInt(blob.length - Integer.BYTES, (int) checksum.getValue());
        InMemoryFileIO files = new InMemoryFileIO();
        files.addFile("deletes.puffin", blob);

        assertThatThrownBy(() -> PositionDeletes.load(
                        files,
                        "data.parquet",
                        List.of(new DeleteSource.DeletionVector("deletes.puffin", 0, blob.length)),
                        new ScanCounts()))
                .hasMessageContaining("deletes.puffin")
                .hasMessageContaining("out of order");
    }
}
