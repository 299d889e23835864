package io.flinklake.parquet;

import io.flinklake.Fuzzing;
import io.flinklake.parquet.io.ParquetException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Any pages, page indexes and bloom filters before a sound footer. An input is a sample's number, and then those. */
public final class PageFuzz {
    private static final List<byte[]> FILES = SampleFiles.unchecked();

    private PageFuzz() {}

    public static void fuzzerInitialize(String[] arguments) throws IOException {
        List<byte[]> seeds = new ArrayList<>();
        for (byte[] file : FILES) {
            SampleFiles.read(file);
            int length = TestFiles.footerStart(file);
            seeds.add(ByteBuffer.allocate(1 + length)
                    .put((byte) seeds.size())
                    .put(file, 0, length)
                    .array());
        }
        Fuzzing.seed(arguments, seeds);
    }

    public static void fuzzerTestOneInput(byte[] input) {
        if (input.length > 0) {
            byte[] file = FILES.get(Math.floorMod(input[0], FILES.size())).clone();
            System.arraycopy(input, 1, file, 0, Math.min(input.length - 1, TestFiles.footerStart(file)));
            Fuzzing.readsOrNames("memory.parquet", ParquetException.class, () -> SampleFiles.read(file));
        }
    }
}
