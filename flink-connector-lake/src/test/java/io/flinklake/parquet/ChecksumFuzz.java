package io.flinklake.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.Fuzzing;
import io.flinklake.parquet.io.ParquetException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.parquet.format.Util;

/** Damage under a page's checksum gives no wrong row. An input is a sample's number, and then edits. */
public final class ChecksumFuzz {
    private record Sample(byte[] file, int[] covered, List<Object> answers) {}

    private static final List<Sample> SAMPLES = new ArrayList<>();

    private ChecksumFuzz() {}

    public static void fuzzerInitialize(String[] arguments) throws IOException {
        List<byte[]> seeds = new ArrayList<>();
        for (byte[] file : SampleFiles.checked()) {
            SAMPLES.add(new Sample(file, pageBodies(file), SampleFiles.read(file)));
            seeds.add(new byte[] {(byte) seeds.size(), 0, 9, 1});
        }
        Fuzzing.seed(arguments, seeds);
    }

    public static void fuzzerTestOneInput(byte[] input) {
        if (input.length > 0) {
            ByteBuffer edits = ByteBuffer.wrap(input);
            Sample sample = SAMPLES.get(Math.floorMod(edits.get(), SAMPLES.size()));
            byte[] file = Fuzzing.flipped(sample.file(), sample.covered(), edits);
            Fuzzing.readsOrNames(
                    "memory.parquet",
                    ParquetException.class,
                    () -> assertThat(SampleFiles.read(file)).isEqualTo(sample.answers()));
        }
    }

    private static int[] pageBodies(byte[] file) throws IOException {
        IntStream.Builder places = IntStream.builder();
        int at = "PAR1".length();
        long end = at + TestFiles.footer(file).getRow_groups().get(0).getTotal_compressed_size();
        while (at < end) {
            InputStream in = TestFiles.from(file, at);
            int size = Util.readPageHeader(in).getCompressed_page_size();
            at = file.length - in.available() + size;
            IntStream.range(at - size, at).forEach(places);
        }
        return places.build().toArray();
    }
}
