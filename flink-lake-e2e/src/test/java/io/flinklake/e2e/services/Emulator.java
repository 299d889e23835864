package io.flinklake.e2e.services;

import static org.assertj.core.api.Assertions.assertThatCode;

import io.flinklake.e2e.Eventually;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.stream.Stream;

/** A server program on the PATH, which listens on loopback until this JVM ends. */
final class Emulator {
    private Emulator() {}

    /** Starts it, and returns its port, which replaces {@code PORT} in the command. */
    static int start(String... command) {
        try {
            int port;
            try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
                port = free.getLocalPort();
            }
            Path log = Files.createDirectories(Path.of("target/test-logs")).resolve(command[0] + "-" + port + ".log");
            ProcessBuilder builder = new ProcessBuilder(Stream.of(command)
                            .map(word -> word.replace("PORT", "" + port))
                            .toList())
                    .redirectErrorStream(true)
                    .redirectOutput(log.toFile());
            builder.environment().keySet().retainAll(Set.of("PATH"));
            Process process = builder.start();
            Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
            Eventually.holds(() -> assertThatCode(() -> new Socket(InetAddress.getLoopbackAddress(), port).close())
                    .as("See " + log)
                    .doesNotThrowAnyException());
            return port;
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "Cannot start " + command[0] + ". CONTRIBUTING.md says how to install it", e);
        }
    }
}
