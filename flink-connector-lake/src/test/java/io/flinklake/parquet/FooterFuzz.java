package io.flinklake.parquet;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.flinklake.Fuzzing;
import io.flinklake.parquet.io.ParquetException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/** Any footer behind sound pages. An input is a sample's number, and then the footer. */
public final class FooterFuzz {
    private static final List<byte[]> FILES = SampleFiles.unchecked();

    private FooterFuzz() {}

    public static void fuzzerInitialize(String[] arguments) throws IOException {
        List<byte[]> seeds = new ArrayList<>();
        for (byte[] file : FILES) {
            SampleFiles.read(file);
            int length = file.length - 8 - TestFiles.footerStart(file);
            seeds.add(ByteBuffer.allocate(1 + length)
                    .put((byte) seeds.size())
                    .put(file, TestFiles.footerStart(file), length)
                    .array());
        }
        Fuzzing.seed(arguments, seeds);
    }

    public static void fuzzerTestOneInput(byte[] input) {
        if (input.length > 0) {
            byte[] sound = FILES.get(Math.floorMod(input[0], FILES.size()));
            byte[] file = ByteBuffer.allocate(TestFiles.footerStart(sound) + input.length - 1 + 8)
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .put(sound, 0, TestFiles.footerStart(sound))
                    .put(input, 1, input.length - 1)
                    .putInt(input.length - 1)
                    .put("PAR1".getBytes(US_ASCII))
                    .array();
            Fuzzing.readsOrNames("memory.parquet", ParquetException.class, () -> SampleFiles.read(file));
        }
    }
}
