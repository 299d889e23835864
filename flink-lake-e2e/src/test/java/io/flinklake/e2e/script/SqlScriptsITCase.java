package io.flinklake.e2e.script;

import io.flinklake.e2e.LakeCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs each script in {@code src/test/sql}, or those that {@code -Dlake.test.scripts} lists by path. */
@ExtendWith(LakeCluster.class)
class SqlScriptsITCase {
    static List<Path> scripts() throws IOException {
        String chosen = System.getProperty("lake.test.scripts");
        if (chosen != null) {
            // Tests run in the module's folder, but Maven is usually started one level up.
            return Stream.of(chosen.split(","))
                    .map(name -> Files.exists(Path.of(name)) ? Path.of(name) : Path.of("..", name))
                    .toList();
        }
        try (Stream<Path> files = Files.list(Path.of("src/test/sql"))) {
            return files.filter(file -> file.toString().endsWith(".slt"))
                    .sorted()
                    .toList();
        }
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("scripts")
    void holds(Path script, @TempDir Path folder) throws IOException {
        try {
            new ScriptRunner(folder).run(Script.parse(Files.readString(script)));
        } catch (AssertionError e) {
            throw new AssertionError(script.getFileName() + ": " + e.getMessage(), e.getCause());
        }
    }
}
