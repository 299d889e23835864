package io.flinklake.benchmark.reader;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.roaringbitmap.RoaringBitmap;

class ReadersTest {
    @ParameterizedTest
    @CsvSource({"narrow, 80000", "nested, 80000", "wide, 2500"})
    void everyReaderFindsTheSumThatTheFormulaGives(String name, int rows, @TempDir Path folder) throws IOException {
        FileShape shape = FileShape.of(name, rows);
        ShapeWriter.writeIfAbsent(shape, folder);

        for (Reader reader : Reader.values()) {
            try (Reads reads = reader.on(shape, folder)) {
                for (RoaringBitmap selected : Selection.of("5-runs-of-100").bitmaps(rows)) {
                    assertThat(reads.sum(selected))
                            .as(reader.name())
                            .isEqualTo(shape.sum(selected))
                            .isNotZero();
                }
            }
        }
    }
}
