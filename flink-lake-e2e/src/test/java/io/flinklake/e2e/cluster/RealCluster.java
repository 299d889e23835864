package io.flinklake.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.flinklake.e2e.EmbeddedCluster;
import io.flinklake.e2e.Eventually;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A job manager and task managers in processes of their own, from a stock distribution with our jar in its lib. */
public final class RealCluster implements AutoCloseable {

    final Path home;
    final int restPort = freePort();
    final int gatewayPort = freePort();
    private final List<Path> hadoop;
    private final List<Process> processes = new ArrayList<>();
    private final HttpClient http =
            HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();

    /** Skips the test unless FLINK_HOME is set. That folder is not changed. */
    public RealCluster(Path folder, List<Path> furtherJars, List<Path> hadoop) throws IOException {
        assumeTrue(System.getenv("FLINK_HOME") != null, "Needs a Flink distribution: set FLINK_HOME");
        assumeTrue(ourJar().toString().endsWith(".jar"), "Needs the shaded jar: run mvn verify");
        Path stock = Path.of(System.getenv("FLINK_HOME"));
        this.home = folder.resolve("flink");
        this.hadoop = hadoop;
        for (String part : List.of("bin", "conf", "lib", "opt", "log", "plugins")) {
            Files.createDirectories(home.resolve(part));
        }
        for (String part : List.of("bin", "conf", "lib", "opt")) {
            try (Stream<Path> files = Files.list(stock.resolve(part))) {
                for (Path file : files.filter(Files::isRegularFile).toList()) {
                    install(file, part);
                }
            }
        }
        for (Path jar : Stream.concat(Stream.of(ourJar()), furtherJars.stream()).toList()) {
            install(jar, "lib");
        }
        Files.write(home.resolve("conf/config.yaml"), lines(settings()));
    }

    static Path ourJar() throws IOException {
        return Path.of(Files.readString(Path.of("target/installed.classpath")).split(File.pathSeparator, -1)[0]);
    }

    /** What Flink needs, and flags for quick starts on few cores. The client's script cannot pass a file of them on. */
    static List<String> jvmOptions() throws IOException {
        return Stream.concat(
                        Files.readAllLines(Path.of("../bin/flink.jvm-options")).stream()
                                .filter(line -> line.startsWith("-")),
                        Stream.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8"))
                .toList();
    }

    public void removeOurJar() throws IOException {
        Files.delete(home.resolve("lib").resolve(ourJar().getFileName()));
    }

    /** Installs a file-system plugin, with its settings. */
    public void addPlugin(Path jar, Map<String, String> settings) throws IOException {
        Files.createDirectories(home.resolve("plugins/one"));
        install(jar, "plugins/one");
        configure(settings);
    }

    void configure(Map<String, String> settings) throws IOException {
        Files.write(home.resolve("conf/config.yaml"), lines(settings), StandardOpenOption.APPEND);
    }

    public void startJobManager() throws IOException {
        start("jobmanager.sh", "start-foreground");
    }

    /** The script ends in {@code exec}, so the process is the JVM. */
    public Process startTaskManager() throws IOException {
        return start("taskmanager.sh", "start-foreground");
    }

    /** Its port is not in the settings, or the client's own gateway would want it too. */
    void startGateway() throws IOException {
        start(
                "sql-gateway.sh",
                "start-foreground",
                "-Dsql-gateway.endpoint.rest.port=" + gatewayPort,
                "-Dsql-gateway.endpoint.rest.bind-port=" + gatewayPort);
    }

    public void awaitTaskManagers(int count) {
        Eventually.holds(() -> assertThat(get(restPort, "/overview")).contains("\"taskmanagers\":" + count));
    }

    /** Runs one of Flink's scripts to its end, and gives its output. */
    public String run(String... command) throws IOException, InterruptedException {
        Process process = start(command);
        boolean ended = process.waitFor(5, TimeUnit.MINUTES);
        String output = Files.readString(outputOf(processes.indexOf(process)));
        assertThat(ended && process.exitValue() == 0).as(output).isTrue();
        return output;
    }

    /** What the first process has logged. */
    String jobManagerLog() throws IOException {
        return Files.readString(outputOf(0));
    }

    /** The answer's body, or the reason that there is none. */
    String get(int port, String path) throws InterruptedException {
        return send(port, path, "GET");
    }

    String send(int port, String path, String method) throws InterruptedException {
        return send(port, path, method, "");
    }

    String send(int port, String path, String method, String body) throws InterruptedException {
        try {
            return http.send(
                            HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                                    .method(method, HttpRequest.BodyPublishers.ofString(body))
                                    .build(),
                            HttpResponse.BodyHandlers.ofString())
                    .body();
        } catch (IOException e) {
            return e.toString();
        }
    }

    Process start(ProcessBuilder builder) throws IOException {
        Process process = builder.directory(home.toFile())
                .redirectErrorStream(true)
                .redirectOutput(outputOf(processes.size()).toFile())
                .start();
        process.getOutputStream().close();
        processes.add(process);
        return process;
    }

    @Override
    public void close() {
        for (Process process : processes) {
            // The id of one that has ended may be another's by now, and onExit() would wait for that.
            if (process.isAlive()) {
                process.descendants().forEach(ProcessHandle::destroyForcibly);
                process.destroyForcibly().onExit().join();
            }
        }
    }

    private Process start(String... command) throws IOException {
        List<String> words = new ArrayList<>(List.of(command));
        words.set(0, home.resolve("bin").resolve(command[0]).toString());
        ProcessBuilder builder = new ProcessBuilder(words);
        builder.environment().keySet().removeIf(name -> name.startsWith("FLINK_") || name.startsWith("HADOOP_"));
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        builder.environment().put("FLINK_PID_DIR", home.resolve("log").toString());
        builder.environment()
                .put(
                        "HADOOP_CLASSPATH",
                        String.join(
                                File.pathSeparator,
                                hadoop.stream()
                                        .map(jar -> jar.toAbsolutePath().toString())
                                        .toList()));
        return start(builder);
    }

    private Path outputOf(int process) {
        return home.resolve("log/process-" + process + ".out");
    }

    private void install(Path file, String part) throws IOException {
        Files.copy(file, home.resolve(part).resolve(file.getFileName()));
    }

    private Map<String, String> settings() throws IOException {
        Map<String, String> settings = new TreeMap<>(EmbeddedCluster.loopback().toMap());
        settings.put("rest.port", String.valueOf(restPort));
        // The client's own gateway would try to bind it too.
        settings.remove("rest.bind-port");
        settings.put("jobmanager.rpc.port", String.valueOf(freePort()));
        settings.put("sql-gateway.endpoint.rest.address", "127.0.0.1");
        settings.put("sql-gateway.endpoint.rest.bind-address", "127.0.0.1");

        settings.put("jobmanager.memory.process.size", "1200m");
        settings.put("taskmanager.memory.process.size", "1728m");
        settings.put("taskmanager.numberOfTaskSlots", "4");
        settings.put(
                "env.java.opts.all",
                String.join(" ", jvmOptions()) + " -Djava.io.tmpdir=" + Files.createDirectories(home.resolve("tmp")));
        settings.put("heartbeat.interval", "1 s");
        // With Hadoop on the class path, asking for tokens fails on JDK 24 and later.
        settings.put("security.delegation.tokens.enabled", "false");
        return settings;
    }

    private static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    private static List<String> lines(Map<String, String> settings) {
        return settings.entrySet().stream()
                .map(each -> each.getKey() + ": '" + each.getValue() + "'")
                .toList();
    }
}
