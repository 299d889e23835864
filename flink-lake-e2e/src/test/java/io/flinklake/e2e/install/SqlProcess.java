package io.flinklake.e2e.install;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.shell.LakeSql;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Runs scripts through the SQL gateway in a JVM of its own, which has only the shaded jar, Flink and the given libraries.
 *
 * @param libraries folders of jars under {@code target/libraries}, which {@code .ci/services} fills
 */
public record SqlProcess(Path folder, List<String> libraries, Map<String, String> systemProperties) {
    public SqlProcess(Path folder, String... libraries) {
        this(folder, List.of(libraries), Map.of());
    }

    /** Returns what the script printed, with single spaces. */
    public String run(String script) throws IOException, InterruptedException {
        return run(script, 0);
    }

    public String fail(String script) throws IOException, InterruptedException {
        return run(script, 1);
    }

    private String run(String script, int status) throws IOException, InterruptedException {
        Path own = Files.createTempDirectory(folder, "process");
        List<String> classPath = Installation.installedClassPath();
        classPath.add("target/classes");
        for (String name : libraries) {
            assertThat(Path.of("target/libraries", name)).isNotEmptyDirectory();
            classPath.add("target/libraries/" + name + "/*");
        }
        Map<String, String> properties = new HashMap<>(systemProperties);
        properties.putAll(Map.of("aws.disableEc2Metadata", "true", "user.home", own.toString()));
        return Installation.run(
                        LakeSql.class,
                        properties,
                        classPath,
                        List.of(
                                "-f",
                                Files.writeString(own.resolve("script.sql"), script)
                                        .toString()),
                        own,
                        status)
                .replaceAll(" +", " ");
    }
}
