package io.flinklake.e2e;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;

/** The public data sets, which are kept outside the repository. */
public final class TestData {
    private TestData() {}

    /** A file or folder of the data sets. Skips the calling test where they are absent. */
    public static Path path(String name) {
        Path root = Path.of(System.getProperty("lake.test.data", "../../shared/data"))
                .toAbsolutePath()
                .normalize();
        assumeTrue(Files.isDirectory(root), () -> "No test data at " + root + "; set -Dlake.test.data");
        return root.resolve(name);
    }
}
