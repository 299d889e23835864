package io.flinklake;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.table.api.ValidationException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.slf4j.Logger;

/** The jar shares a class path with Flink and other connectors, so it may claim no name that is theirs. */
class ShadedJarIT {
    private static final Path PATH = Path.of(System.getProperty("lake.jar"));
    private static final String SERVICES = "META-INF/services/";
    private static final String ALLOWED_ENTRIES = String.join(
            "|",
            "io/flinklake/.*",
            "org/apache/flink/table/planner/loader/DelegatePlannerFactory.class",
            "org/apache/flink/table/planner/delegation/DefaultPlannerFactory.class",
            "com/github/luben/zstd/.*",
            "\\w+/\\w+/libzstd-jni-.*",
            "META-INF/(MANIFEST.MF|LICENSE|NOTICE|licenses/.*)",
            SERVICES + "(io\\.flinklake|org\\.apache\\.flink)\\..*");

    private static JarFile jar;
    private static List<String> entries;

    @BeforeAll
    static void open() throws IOException {
        jar = new JarFile(PATH.toFile());
        entries = jar.stream()
                .filter(entry -> !entry.isDirectory())
                .map(JarEntry::getName)
                .toList();
    }

    @AfterAll
    static void close() throws IOException {
        jar.close();
    }

    @Test
    void onlyTheNativeCodecIsUnrelocated() {
        assertThat(entries).contains("io/flinklake/shaded/org/apache/iceberg/Table.class");
        assertThat(entries).filteredOn(name -> !name.matches(ALLOWED_ENTRIES)).isEmpty();
    }

    @Test
    void everyServiceProviderIsInTheJar() {
        List<String> providers = entries.stream()
                .filter(name -> name.startsWith(SERVICES))
                .flatMap(name -> text(name).lines())
                .filter(line -> !line.isBlank() && !line.startsWith("#"))
                .map(line -> line.strip().replace('.', '/') + ".class")
                .toList();

        assertThat(providers).isNotEmpty().isSubsetOf(entries);
    }

    @Test
    void referencesToTheHostAreUntouched() {
        assertThat(entries)
                .filteredOn(name -> name.endsWith(".class"))
                .filteredOn(name -> {
                    String code = text(name);
                    return List.of("org/apache/flink", "org/apache/calcite", "org/slf4j", "org/xerial").stream()
                            .anyMatch(host -> code.contains("io/flinklake/shaded/" + host));
                })
                .isEmpty();
    }

    @Test
    void theClassNamesThatHiveStoresAreUntouched() {
        assertThat(text("io/flinklake/shaded/org/apache/iceberg/hive/HiveOperationsBase.class"))
                .contains("org.apache.iceberg.mr.hive")
                .doesNotContain("shaded.org.apache.iceberg.mr");
    }

    @Test
    void licencesAndNoticesAreKept() {
        assertThat(text("META-INF/LICENSE")).contains("Apache License");
        assertThat(text("META-INF/NOTICE")).startsWith("flink-lake");
        assertThat(text("META-INF/licenses/iceberg-core/NOTICE")).contains("Apache Iceberg");
        assertThat(text("META-INF/licenses/parquet-column/META-INF/NOTICE")).contains("Parquet");
        assertThat(text("META-INF/licenses/avro/META-INF/NOTICE")).contains("Avro");
        assertThat(text("META-INF/licenses/zstd-jni/LICENSE")).contains("Luben Karavelov");
    }

    @Test
    void relocatedIcebergKnowsItsVersion() throws Exception {
        URL[] classPath = {
            PATH.toUri().toURL(),
            Logger.class.getProtectionDomain().getCodeSource().getLocation()
        };
        try (URLClassLoader alone = new URLClassLoader(classPath, ClassLoader.getPlatformClassLoader())) {
            Class<?> build = alone.loadClass("io.flinklake.shaded.org.apache.iceberg.IcebergBuild");

            assertThat(build.getMethod("version").invoke(null)).isEqualTo(System.getProperty("iceberg.version"));
        }
    }

    @Test
    void theSdkKeepsItsResourcesAndBringsNoNetty() {
        assertThat(entries)
                .contains(
                        SERVICES + "io.flinklake.shaded.software.amazon.awssdk.http.SdkHttpService",
                        "io/flinklake/shaded/software/amazon/awssdk/regions/internal/region/endpoints.json",
                        "io/flinklake/shaded/software/amazon/awssdk/core/util/mime.types")
                .noneMatch(name -> name.contains("/netty/"));
        assertThat(PATH.toFile().length()).isLessThan(64L << 20);
    }

    @Test
    void theS3ClientNeedsOnlyFlinksJars() throws Exception {
        System.setProperty("aws.disableEc2Metadata", "true");
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        List<String> requests = new CopyOnWriteArrayList<>();
        server.createContext("/bucket/file", exchange -> {
            requests.add(exchange.getRequestMethod() + " "
                    + exchange.getRequestHeaders().getFirst("Range"));
            exchange.getRequestBody().readAllBytes();
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody()
                    .write(exchange.getRequestMethod().equals("GET") ? new byte[] {1, 2} : new byte[0]);
            exchange.close();
        });
        server.start();
        URL[] classPath = {
            PATH.toUri().toURL(),
            Logger.class.getProtectionDomain().getCodeSource().getLocation(),
            FileSystem.class.getProtectionDomain().getCodeSource().getLocation(),
            ValidationException.class.getProtectionDomain().getCodeSource().getLocation()
        };
        try (URLClassLoader alone = new URLClassLoader(classPath, ClassLoader.getPlatformClassLoader())) {
            Class<?> type = alone.loadClass("io.flinklake.io.RoutingFileIO");
            Map<String, String> options = Map.of(
                    "s3.endpoint", "http://127.0.0.1:" + server.getAddress().getPort(),
                    "s3.path-style-access", "true",
                    "s3.access-key-id", "id",
                    "s3.secret-access-key", "key",
                    "client.region", "us-east-1");
            Object store = type.getConstructor().newInstance();
            type.getMethod("initialize", Map.class).invoke(store, options);
            Object output = type.getMethod("newOutputFile", String.class).invoke(store, "s3://bucket/file");
            Class<?> outputType = alone.loadClass("io.flinklake.shaded.org.apache.iceberg.io.OutputFile");
            try (OutputStream stream =
                    (OutputStream) outputType.getMethod("createOrOverwrite").invoke(output)) {
                stream.write(1);
            }
            Object input =
                    type.getMethod("newInputFile", String.class, long.class).invoke(store, "s3://bucket/file", 2L);
            try (InputStream stream =
                    (InputStream) input.getClass().getMethod("newStream").invoke(input)) {
                assertThat(stream.readAllBytes()).containsExactly(1, 2);
            }
            assertThat(requests).containsExactly("PUT null", "GET bytes=0-1");
        } finally {
            server.stop(0);
        }
    }

    private static String text(String entry) {
        assertThat(jar.getEntry(entry)).as(entry).isNotNull();
        try {
            return new String(jar.getInputStream(jar.getEntry(entry)).readAllBytes(), StandardCharsets.ISO_8859_1);
        } catch (IOException e) {
            throw new AssertionError("Cannot read " + entry, e);
        }
    }
}
