package io.flinklake.benchmark.reader;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;
import org.openjdk.jmh.util.ListStatistics;

/**
 * Runs {@link BitmapBenchmark} in rounds, each reader once a round, and prints Markdown. The arguments are a folder,
 * the rounds, the narrow and the wide table's rows, and the selections.
 */
public final class BitmapReport {
    private static final TimeValue ROUND = TimeValue.milliseconds(300);
    private static final TimeValue WARM_UP = TimeValue.seconds(2);

    private final Path folder;
    private final int rounds;

    private BitmapReport(Path folder, int rounds) {
        this.folder = folder;
        this.rounds = rounds;
    }

    public static void main(String[] arguments) throws IOException, RunnerException {
        Locale.setDefault(Locale.ROOT);
        BitmapReport report = new BitmapReport(Path.of(arguments[0]), Integer.parseInt(arguments[1]));
        int rows = Integer.parseInt(arguments[2]);
        List<FileShape> shapes = List.of(
                FileShape.of("narrow", rows),
                FileShape.of("nested", rows),
                FileShape.of("wide", Integer.parseInt(arguments[3])));
        for (FileShape shape : shapes) {
            ShapeWriter.writeIfAbsent(shape, report.folder);
        }
        for (FileShape shape : shapes) {
            report.print(shape, List.of(arguments).subList(4, arguments.length));
        }
        System.out.printf(
                "Medians of %d interleaved rounds over %d bitmaps. A pair is cold / cached metadata.%n",
                report.rounds, Selection.BITMAPS);
    }

    private void print(FileShape shape, List<String> selections) throws IOException, RunnerException {
        System.out.printf(
                "## %s: %,d rows, %,d columns, %d row groups, %,d MB%n%n",
                shape.name(),
                shape.rows(),
                shape.columns().size(),
                shape.groups(),
                Files.size(shape.fileIn(folder)) / 1_000_000);
        System.out.println("| Selected | Row groups, ms | Pages, ms | parquet-java, ms | Against row groups"
                + " | Against parquet-java | Bytes over pages |\n| --- |" + " ---: |".repeat(6));
        for (Reader reader : Reader.values()) {
            millis(shape, selections.get(0), reader, WARM_UP);
        }
        for (String selection : selections) {
            Map<Reader, ListStatistics> times = new EnumMap<>(Reader.class);
            for (int round = 0; round < rounds; round++) {
                System.err.printf("%s, %s, round %d%n", shape.name(), selection, round + 1);
                for (Reader reader : Reader.values()) {
                    times.computeIfAbsent(reader, first -> new ListStatistics())
                            .addValue(millis(shape, selection, reader, ROUND));
                }
            }
            printRow(shape, selection, times);
        }
        System.out.println();
    }

    private void printRow(FileShape shape, String selection, Map<Reader, ListStatistics> times) throws IOException {
        double groups = median(times, Reader.ROW_GROUPS);
        double cold = median(times, Reader.PAGES_COLD);
        double cached = median(times, Reader.PAGES_CACHED);
        double peerCold = median(times, Reader.PARQUET_JAVA_COLD);
        double peerCached = median(times, Reader.PARQUET_JAVA_CACHED);
        System.out.printf(
                "| %s | %.0f | %.2f / %.2f | %.2f / %.2f | %.1fx / %.1fx | %.1fx / %.1fx | %.2f |%n",
                selection.replace('-', ' '),
                groups,
                cold,
                cached,
                peerCold,
                peerCached,
                groups / cold,
                groups / cached,
                peerCold / cold,
                peerCached / cached,
                FetchedBytes.overNeeded(shape, folder, Selection.of(selection).bitmaps(shape.rows())));
    }

    private static double median(Map<Reader, ListStatistics> times, Reader reader) {
        return requireNonNull(times.get(reader)).getPercentile(50);
    }

    /** Runs JMH without forking, so that the rounds interleave and the JIT sees all file shapes, as in a cluster. */
    private double millis(FileShape shape, String selection, Reader reader, TimeValue least) throws RunnerException {
        return new Runner(new OptionsBuilder()
                        .include(BitmapBenchmark.class.getName())
                        .param("folder", folder.toString())
                        .param("shape", shape.name())
                        .param("rows", String.valueOf(shape.rows()))
                        .param("selection", selection)
                        .param("reader", reader.name())
                        .mode(Mode.AverageTime)
                        .timeUnit(TimeUnit.MILLISECONDS)
                        .forks(0)
                        .warmupIterations(0)
                        .measurementIterations(1)
                        .measurementTime(least)
                        .shouldFailOnError(true)
                        .verbosity(VerboseMode.SILENT)
                        .build())
                .runSingle()
                .getPrimaryResult()
                .getScore();
    }
}
