package io.flinklake;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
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

    private static String text(String entry) {
        assertThat(jar.getEntry(entry)).as(entry).isNotNull();
        try {
            return new String(jar.getInputStream(jar.getEntry(entry)).readAllBytes(), StandardCharsets.ISO_8859_1);
        } catch (IOException e) {
            throw new AssertionError("Cannot read " + entry, e);
        }
    }
}
