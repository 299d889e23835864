package io.flinklake.e2e.engines;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.flinklake.e2e.Meanwhile;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Another engine in a JVM of its own, on a class path that Maven has resolved apart from ours. */
final class OtherEngine implements AutoCloseable {
    private final Process jvm;
    private final Path log;
    private final BufferedReader answers;
    private final PrintStream statements;

    private OtherEngine(String name, List<String> classPath, Path folder, List<String> options) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "@" + Path.of("../bin/flink.jvm-options").toAbsolutePath(),
                "--add-opens=java.base/java.lang.invoke=ALL-UNNAMED",
                "--add-opens=java.base/sun.util.calendar=ALL-UNNAMED",
                "-Xmx1g",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Dfile.encoding=UTF-8",
                "-Duser.timezone=UTC"));
        command.addAll(options);
        command.addAll(List.of(
                "-cp",
                String.join(File.pathSeparator, classPath)
                        + File.pathSeparator
                        + Path.of("target/test-classes").toAbsolutePath(),
                SqlServer.class.getName(),
                name));
        log = Path.of("target", name + ".log").toAbsolutePath();
        ProcessBuilder builder =
                new ProcessBuilder(command).directory(folder.toFile()).redirectError(log.toFile());
        builder.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
        jvm = builder.start();
        answers = jvm.inputReader(UTF_8);
        statements = new PrintStream(jvm.getOutputStream(), true, UTF_8);
    }

    /** Its default catalog keeps table {@code db.t} in the warehouse's folder {@code db/t}. */
    static OtherEngine spark(Path warehouse) throws IOException {
        Stream<String> settings = Stream.of(
                "master=local[2]",
                "ui.enabled=false",
                "driver.host=127.0.0.1",
                "driver.bindAddress=127.0.0.1",
                "sql.shuffle.partitions=1",
                "sql.adaptive.enabled=false",
                "sql.codegen.wholeStage=false",
                "sql.extensions=org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
                "sql.defaultCatalog=ice",
                "sql.catalog.ice=org.apache.iceberg.spark.SparkCatalog",
                "sql.catalog.ice.type=hadoop",
                "sql.catalog.ice.cache-enabled=false",
                "sql.catalog.ice.warehouse=" + warehouse);
        return new OtherEngine(
                "spark",
                classPath("spark"),
                warehouse,
                settings.map(setting -> "-Dspark." + setting).toList());
    }

    /** Stock Flink with Iceberg's own connector, and without our jar. */
    static OtherEngine icebergOnFlink(Path folder) throws IOException {
        List<String> classPath = classPath("installed");
        classPath.set(0, Path.of("target/iceberg-flink").toAbsolutePath() + File.separator + "*");
        return new OtherEngine("iceberg-flink", classPath, folder, List.of());
    }

    /** The rows, sorted, with columns joined by {@code |} and nulls as {@code NULL}. */
    List<String> run(String statement, Object... arguments) {
        String line = (arguments.length == 0 ? statement : statement.formatted(arguments)).replace('\n', ' ');
        statements.println(line);
        return Meanwhile.call(() -> answer(line)).orTimeout(5, TimeUnit.MINUTES).join();
    }

    @Override
    public void close() {
        statements.close();
        jvm.onExit().completeOnTimeout(jvm, 20, TimeUnit.SECONDS).join().destroyForcibly();
    }

    private List<String> answer(String statement) {
        List<String> lines = new ArrayList<>();
        try {
            for (String line = answers.readLine(); !SqlServer.DONE.equals(line); line = answers.readLine()) {
                if (line == null || line.equals(SqlServer.FAILED)) {
                    throw new IllegalStateException(
                            "Cannot run %s (see %s): %s".formatted(statement, log, String.join("\n", lines)));
                }
                lines.add(line);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return lines.stream()
                .filter(line -> line.startsWith(SqlServer.ROW))
                .map(line -> line.substring(SqlServer.ROW.length()).replaceAll("\\bnull\\b", "NULL"))
                .sorted()
                .toList();
    }

    private static List<String> classPath(String name) throws IOException {
        return new ArrayList<>(
                List.of(Files.readString(Path.of("target", name + ".classpath")).split(File.pathSeparator, -1)));
    }
}
