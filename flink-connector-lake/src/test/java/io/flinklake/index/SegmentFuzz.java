package io.flinklake.index;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.Fuzzing;
import io.flinklake.parquet.SampleFiles;
import io.flinklake.parquet.io.ParquetException;
import io.flinklake.parquet.io.ScanCounts;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.iceberg.inmemory.InMemoryFileIO;

/** Each input serves twice: as a listing with a right checksum, and as edits to the metadata that a listing guards. */
public final class SegmentFuzz {
    private static final String PATH = "segment.parquet";
    private static final byte[] SOUND = SampleFiles.checked().get(0);
    private static final InMemoryFileIO FILES = new InMemoryFileIO();

    private static SegmentFile file;
    private static List<Object> answers;

    private SegmentFuzz() {}

    public static void fuzzerInitialize(String[] arguments) throws IOException {
        FILES.addFile(PATH, SOUND);
        file = SegmentFile.of(FILES, PATH, SOUND.length);
        answers = read();
        new Segment(file, List.of(new Segment.Covered("data.parquet", 24)), Instant.EPOCH).publish(FILES);
        try (InputStream in = FILES.newInputFile("segment.covers").newStream()) {
            byte[] listing = in.readAllBytes();
            Fuzzing.seed(
                    arguments, List.of(Arrays.copyOf(listing, listing.length - Integer.BYTES), new byte[] {0, 9, 1}));
        }
    }

    public static void fuzzerTestOneInput(byte[] input) {
        int[] tail = IntStream.range((int) file.tailStart(), SOUND.length).toArray();
        FILES.addFile(PATH, Fuzzing.flipped(SOUND, tail, ByteBuffer.wrap(input)));
        Fuzzing.readsOrNames(
                PATH, ParquetException.class, () -> assertThat(read()).isEqualTo(answers));

        byte[] listing = ByteBuffer.allocate(input.length + Integer.BYTES)
                .put(input)
                .putInt(SegmentFile.checksum(input, 0, input.length))
                .array();
        try {
            assertThat(Segment.parse(PATH, listing).covered()).hasSizeLessThan(input.length);
        } catch (IOException passedOverWithAWarning) {
            // The index then reads the data files.
        }
    }

    private static List<Object> read() {
        return SampleFiles.read(() -> file.open(FILES, new ScanCounts()));
    }
}
