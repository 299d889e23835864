package io.flinklake.scan.deletes;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.Fuzzing;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.scan.file.DeleteSource;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.apache.flink.table.api.TableException;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.roaringbitmap.RoaringBitmap;

/** Each input serves twice: as a vector's content under a right checksum, and as edits to a sound vector. */
public final class DeletionVectorFuzz {
    private static final String PATH = "deletes.puffin";
    private static final RoaringBitmap FEW = RoaringBitmap.bitmapOf(1, 5, 70_000);

    private DeletionVectorFuzz() {}

    public static void fuzzerInitialize(String[] arguments) throws IOException {
        RoaringBitmap dense =
                RoaringBitmap.bitmapOf(IntStream.range(0, 5000).map(i -> 3 * i).toArray());
        Fuzzing.seed(
                arguments,
                Stream.of(FEW, dense, RoaringBitmap.bitmapOfRange(9, 200_000))
                        .map(positions -> PositionDeletes.toVector(positions).array())
                        .map(blob -> Arrays.copyOfRange(blob, Integer.BYTES, blob.length - Integer.BYTES))
                        .toList());
    }

    public static void fuzzerTestOneInput(byte[] input) {
        CRC32 checksum = new CRC32();
        checksum.update(input);
        byte[] framed = ByteBuffer.allocate(input.length + 2 * Integer.BYTES)
                .putInt(input.length)
                .put(input)
                .putInt((int) checksum.getValue())
                .array();
        Fuzzing.readsOrNames(
                PATH,
                TableException.class,
                () -> assertThat(load(framed).stream()
                                .limit(10_000)
                                .mapToLong(Integer::toUnsignedLong)
                                .toArray())
                        .isSorted());

        byte[] sound = PositionDeletes.toVector(FEW).array();
        // With more edits, a fuzzer that watches comparisons would forge the checksum.
        ByteBuffer edit = ByteBuffer.wrap(input, 0, Math.min(input.length, 6));
        byte[] damaged = Fuzzing.flipped(sound, IntStream.range(0, sound.length).toArray(), edit);
        Fuzzing.readsOrNames(
                PATH,
                TableException.class,
                () -> assertThat(load(damaged).toArray()).isEqualTo(FEW.toArray()));
    }

    private static RoaringBitmap load(byte[] blob) {
        InMemoryFileIO files = new InMemoryFileIO();
        files.addFile(PATH, blob);
        return PositionDeletes.load(
                files,
                "data.parquet",
                List.of(new DeleteSource.DeletionVector(PATH, 0, blob.length)),
                new ScanCounts());
    }
}
