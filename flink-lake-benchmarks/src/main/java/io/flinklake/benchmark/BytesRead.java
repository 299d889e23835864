package io.flinklake.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Linux's count of the bytes that this process has read by system calls, from the page cache or not. */
public final class BytesRead {
    private static final Path COUNTERS = Path.of("/proc/self/io");
    private static final String COUNTER = "rchar:";

    private BytesRead() {}

    /** Returns NaN on a system that does not keep this count. */
    public static double soFar() {
        try {
            return Files.readAllLines(COUNTERS).stream()
                    .filter(line -> line.startsWith(COUNTER))
                    .mapToDouble(line -> Double.parseDouble(line.substring(COUNTER.length())))
                    .findFirst()
                    .orElse(Double.NaN);
        } catch (IOException e) {
            return Double.NaN;
        }
    }
}
