package io.flinklake.e2e.install;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.TimeUnit;

/** One arrangement of the shaded jar and Flink's on a class path. */
record Installation(Way way, Planner planner) {
    enum Way {
        JAR_FIRST,
        JAR_LAST,
        /** The jar last, and sessions from LakeEnvironment. */
        ENTRY_POINT,
        /** The jar first, with a planner class that does not link, as in a Flink that we do not know. */
        UNFIT
    }

    enum Planner {
        LOADER("flink-table-planner-loader"),
        PLAIN("flink-table-planner_2.12");

        final String jar;

        Planner(String jar) {
            this.jar = jar;
        }
    }

    /** What the {@link Probe} noted, and the lines that our classes logged. */
    record Outcome(Properties notes, List<String> warnings) {
        String of(String name) {
            assertThat(notes).containsKey(name);
            return notes.getProperty(name);
        }
    }

    Outcome probe(Path folder) throws IOException, InterruptedException {
        run(Probe.class, classPath(folder), List.of(way.name(), folder.toString()), folder);
        Path log = folder.resolve("log");
        Properties notes = new Properties();
        try (Reader in = Files.newBufferedReader(folder.resolve("notes"))) {
            notes.load(in);
        }
        return new Outcome(
                notes,
                Files.readAllLines(log).stream()
                        .filter(line -> line.contains("WARN  io.flinklake."))
                        .toList());
    }

    /** Runs a class in a JVM of its own, and returns what it printed. Its log is the file {@code log} in the folder. */
    static String run(Class<?> main, List<String> classPath, List<String> arguments, Path folder)
            throws IOException, InterruptedException {
        return run(main, Map.of(), classPath, arguments, folder, 0);
    }

    /** Like the other {@code run}, with system properties and an expected exit status. */
    static String run(
            Class<?> main,
            Map<String, String> properties,
            List<String> classPath,
            List<String> arguments,
            Path folder,
            int status)
            throws IOException, InterruptedException {
        Path output = folder.resolve("output");
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "@../bin/flink.jvm-options",
                "-Xmx1g",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                // Soft references would otherwise keep class loaders until memory runs short.
                "-XX:SoftRefLRUPolicyMSPerMB=0",
                "-XX:MaxMetaspaceSize=512m",
                "-Dlog4j2.configurationFile=../bin/log4j2.properties",
                "-Dlog.file=" + folder.resolve("log"),
                "-cp",
                String.join(File.pathSeparator, classPath),
                main.getName()));
        properties.forEach((name, value) -> command.add(1, "-D" + name + "=" + value));
        command.addAll(arguments);
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment().keySet().removeIf(name -> name.matches("(?i)(AWS|AZURE|GOOGLE)_.*|.*_PROXY"));
        Process jvm = builder.redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            assertThat(jvm.waitFor(14, TimeUnit.MINUTES)).as("%s ends", main).isTrue();
            assertThat(jvm.exitValue()).as(Files.readString(output)).isEqualTo(status);
            return Files.readString(output);
        } finally {
            jvm.destroyForcibly();
        }
    }

    /** The shaded jar, followed by Flink's jars. */
    static List<String> installedClassPath() throws IOException {
        List<String> path = new ArrayList<>(
                List.of(Files.readString(Path.of("target/installed.classpath")).split(File.pathSeparator, -1)));
        assumeTrue(path.get(0).endsWith(".jar"), "Needs the shaded jar: run mvn verify");
        return path;
    }

    private List<String> classPath(Path folder) throws IOException {
        List<String> path = installedClassPath();
        String ours = path.remove(0);
        if (planner == Planner.PLAIN) {
            assertThat(path.removeIf(jar -> jar.contains(Planner.LOADER.jar))).isTrue();
            path.add("target/plain-planner/*");
        }
        path.add(way == Way.JAR_FIRST || way == Way.UNFIT ? 0 : path.size(), ours);
        if (way == Way.UNFIT) {
            Path patch = folder.resolve("patch");
            Path classes = Files.createDirectories(patch.resolve("io/flinklake/planner/sql"));
            Files.writeString(classes.resolve("LakeParser.class"), "no class");
            path.add(0, patch.toString());
        }
        path.addAll(List.of("target/classes", "target/test-classes"));
        return path;
    }
}
