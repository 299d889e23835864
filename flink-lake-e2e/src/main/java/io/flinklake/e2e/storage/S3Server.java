package io.flinklake.e2e.storage;

import java.io.File;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.api.common.time.Deadline;
import org.apache.flink.util.IOUtils;

/** A SeaweedFS server with one empty bucket. All its ports are on loopback, and its telemetry is off. */
public final class S3Server implements AutoCloseable {
    public static final String BUCKET = "lake";
    public static final String ACCESS_KEY = "lake-test-access";
    public static final String SECRET_KEY = "lake-test-s3cr3t";
    public static final String REGION = "us-east-1";
    public static final String MISSING =
            "SeaweedFS's 'weed' is not on the PATH. docs/storage.md says how to install it";

    static final String LOOPBACK = "127.0.0.1";

    private final Process process;
    private final Thread stopAtExit;
    private final int port;

    private S3Server(Process process, int port) {
        this.process = process;
        this.port = port;
        this.stopAtExit = new Thread(process::destroyForcibly);
        Runtime.getRuntime().addShutdownHook(stopAtExit);
    }

    public static Optional<Path> program() {
        return Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator, -1))
                .map(folder -> Path.of(folder, "weed").toAbsolutePath())
                .filter(Files::isExecutable)
                .findFirst();
    }

    /** Starts it on an empty folder, and keeps this JVM's S3 clients from asking for instance metadata. */
    public static S3Server start(Path folder) throws IOException, InterruptedException {
        System.setProperty("aws.disableEc2Metadata", "true");
        Path weed = program().orElseThrow(() -> new IOException("Cannot start an S3 server: " + MISSING));
        Path users = Files.writeString(
                Files.createDirectories(folder).resolve("users.json"), """
                {"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List", "Tagging"],
                  "credentials": [{"accessKey": "%s", "secretKey": "%s"}]}]}""".formatted(ACCESS_KEY, SECRET_KEY));
        List<String> command = new ArrayList<>(List.of(
                weed.toString(),
                "server",
                "-dir=" + folder,
                "-ip=" + LOOPBACK,
                "-ip.bind=" + LOOPBACK,
                "-master.telemetry=false",
                "-master.peers=none",
                "-master.volumeSizeLimitMB=1024",
                "-volume.max=32",
                "-volume.minFreeSpace=100MiB",
                "-s3",
                "-s3.config=" + users,
                "-s3.port.iceberg=0"));
        List<Integer> ports = freePorts(8);
        List<String> parts = List.of("s3", "filer", "master", "volume");
        for (int i = 0; i < parts.size(); i++) {
            command.add("-%s.port=%d".formatted(parts.get(i), ports.get(i)));
            command.add("-%s.port.grpc=%d".formatted(parts.get(i), ports.get(parts.size() + i)));
        }
        Path log = folder.resolve("weed.log");
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        // Clear the environment, from which the server would take settings, keys and proxies.
        builder.environment().clear();
        builder.environment().putAll(Map.of("HOME", folder.toString(), "TMPDIR", folder.toString()));
        S3Server server = new S3Server(builder.start(), ports.get(0));
        Deadline deadline = Deadline.fromNow(Duration.ofSeconds(90));
        while (status("GET", server.port, "/status") != HttpURLConnection.HTTP_OK
                || status("POST", ports.get(1), "/buckets/" + BUCKET + "/") != HttpURLConnection.HTTP_CREATED) {
            if (deadline.isOverdue() || !server.process.isAlive()) {
                server.close();
                throw new IOException("Cannot start SeaweedFS. Its log:\n" + Files.readString(log));
            }
            Thread.sleep(100);
        }
        return server;
    }

    public int port() {
        return port;
    }

    /** Iceberg's options for a client of this server, or of a proxy before it. */
    public static Map<String, String> options(int port) {
        return Map.of(
                "s3.endpoint",
                "http://" + LOOPBACK + ":" + port,
                "s3.path-style-access",
                "true",
                "s3.access-key-id",
                ACCESS_KEY,
                "s3.secret-access-key",
                SECRET_KEY,
                "client.region",
                REGION,
                "http-client.proxy-use-system-property-values",
                "false",
                "http-client.proxy-use-environment-variable-values",
                "false");
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
        Runtime.getRuntime().removeShutdownHook(stopAtExit);
    }

    /** Returns the HTTP status of a request, or 0 if the server is not listening yet. */
    private static int status(String method, int port, String path) {
        try {
            HttpURLConnection request = (HttpURLConnection)
                    URI.create("http://" + LOOPBACK + ":" + port + path).toURL().openConnection(Proxy.NO_PROXY);
            request.setRequestMethod(method);
            request.setReadTimeout(10_000);
            return request.getResponseCode();
        } catch (IOException e) {
            return 0;
        }
    }

    private static List<Integer> freePorts(int count) throws IOException {
        List<ServerSocket> sockets = new ArrayList<>();
        try {
            while (sockets.size() < count) {
                sockets.add(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
            }
            return sockets.stream().map(ServerSocket::getLocalPort).toList();
        } finally {
            IOUtils.closeAllQuietly(sockets);
        }
    }
}
