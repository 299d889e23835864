package io.flinklake.e2e.install;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.catalog.Backend;
import io.flinklake.e2e.storage.S3Server;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A cluster that gets the jar with each job must let go of it. {@code -Dlake.test.jobs=100} is the long run. */
class ShippedJarITCase {
    @Test
    void noJobsClassLoaderStays(@TempDir Path folder) throws Exception {
        List<String> classPath = Installation.installedClassPath();
        String jar = classPath.remove(0);
        // A driver registers itself with the JVM, so it belongs in Flink's lib folder.
        classPath.add(Path.of(Class.forName("org.sqlite.JDBC")
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .toURI())
                .toString());
        classPath.addAll(List.of("target/classes", "target/test-classes"));
        List<Backend> backends = new ArrayList<>();
        try (S3Server s3 = S3Server.program().isPresent() ? S3Server.start(folder.resolve("s3")) : null) {
            List<String> catalogs = new ArrayList<>();
            for (Backend.Type type : List.of(Backend.Type.FILESYSTEM, Backend.Type.JDBC, Backend.Type.REST)) {
                backends.add(new Backend(type, Files.createDirectory(folder.resolve(type.name()))));
                catalogs.add(Backend.sql(backends.get(backends.size() - 1).options));
            }
            if (s3 != null) {
                Map<String, String> options = new HashMap<>(S3Server.options(s3.port()));
                options.put("catalog-type", "jdbc");
                options.put("uri", "jdbc:sqlite:" + folder.resolve("s3.db") + "?busy_timeout=30000");
                options.put("warehouse", "s3://" + S3Server.BUCKET + "/warehouse");
                catalogs.add(Backend.sql(options));
            }
            List<String> arguments = new ArrayList<>(List.of(
                    jar, Integer.getInteger("lake.test.jobs", catalogs.size()).toString()));
            arguments.addAll(catalogs);

            String output = Installation.run(ShippedJarJobs.class, classPath, arguments, folder);

            assertThat(count(output, "copies while a job ran")).isGreaterThan(ShippedJarJobs.LASTING_COPIES);
            assertThat(count(output, "copies at the end")).isLessThanOrEqualTo(ShippedJarJobs.LASTING_COPIES);
            System.out.print(output);
        } finally {
            for (Backend backend : backends) {
                backend.stop();
            }
        }
    }

    private static int count(String output, String label) {
        return Integer.parseInt(output.lines()
                .filter(line -> line.startsWith(label))
                .findFirst()
                .orElseThrow()
                .replaceAll("\\D", ""));
    }
}
