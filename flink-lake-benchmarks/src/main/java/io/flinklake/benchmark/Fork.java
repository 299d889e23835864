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

    /** How a program ended, and its standard output. */
    public record Outcome(int status, String output) {}

    /** Waits for the program to succeed, and returns its standard output. */
    public String run(List<String> arguments) throws IOException, InterruptedException {
        Outcome outcome = attempt(arguments);
        if (outcome.status() != 0) {
            throw new IllegalStateException("Cannot run %s %s: %s".formatted(mainClass, arguments, outcome.output()));
        }
        return outcome.output();
    }

    public Outcome attempt(List<String> arguments) throws IOException, InterruptedException {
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
            return new Outcome(jvm.waitFor(), output);
        } finally {
            jvm.destroyForcibly();
        }
    }
}
