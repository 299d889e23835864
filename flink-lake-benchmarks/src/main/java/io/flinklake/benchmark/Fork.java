package io.flinklake.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs a program in a separate JVM, which has this JVM's flags except for the heap size. */
public record Fork(String heap, String classPath, String mainClass) {
    public static Fork of(String heap, Class<?> main) {
        return new Fork(heap, System.getProperty("java.class.path"), main.getName());
    }

    /** Waits for the program to exit, and returns its standard output. */
    public String run(List<String> arguments) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(
                List.of("-Xms" + heap, "-Xmx" + heap, "-XX:+ExitOnOutOfMemoryError", "-cp", classPath, mainClass));
        command.addAll(arguments);
        Process jvm = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        try {
            String output = new String(jvm.getInputStream().readAllBytes(), UTF_8);
            if (jvm.waitFor() != 0) {
                throw new IllegalStateException("Cannot run %s %s: %s".formatted(mainClass, arguments, output));
            }
            return output;
        } finally {
            jvm.destroyForcibly();
        }
    }
}
