package io.flinklake.write;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs two real processes against each other. */
public final class Race {
    private static final String READY = "ready";

    private Race() {}

    /** Starts the class twice, with the table and 0 or 1 as arguments. Returns what both print once they are off. */
    public static List<String> run(Class<?> racer, Path table, Path logs) throws Exception {
        List<Process> racers = new ArrayList<>();
        List<String> printed = new ArrayList<>();
        try {
            String java =
                    Path.of(System.getProperty("java.home"), "bin", "java").toString();
            for (int i = 0; i < 2; i++) {
                racers.add(new ProcessBuilder(
                                java,
                                "-XX:TieredStopAtLevel=1",
                                "-cp",
                                System.getProperty("java.class.path"),
                                racer.getName(),
                                table.toString(),
                                String.valueOf(i))
                        .redirectError(logs.resolve(i + ".log").toFile())
                        .start());
            }
            for (Process process : racers) {
                assertThat(process.inputReader().lines().anyMatch(READY::equals))
                        .isTrue();
            }
            for (Process process : racers) {
                process.getOutputStream().close();
            }
            for (int i = 0; i < 2; i++) {
                assertThat(racers.get(i).waitFor(3, TimeUnit.MINUTES)).isTrue();
                assertThat(racers.get(i).exitValue())
                        .as(Files.readString(logs.resolve(i + ".log")))
                        .isZero();
                racers.get(i).inputReader().lines().forEach(printed::add);
            }
        } finally {
            racers.forEach(Process::destroyForcibly);
        }
        return printed;
    }

    /** In a racer: waits until the other is ready too. */
    public static void awaitStart() throws IOException {
        System.out.println(READY);
        System.in.readAllBytes();
    }
}
