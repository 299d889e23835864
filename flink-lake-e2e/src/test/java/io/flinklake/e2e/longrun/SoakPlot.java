package io.flinklake.e2e.longrun;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Writes a soak run's samples as a table, and as one small chart for each measure. */
final class SoakPlot {
    private static final int WIDTH = 300;
    private static final int HEIGHT = 130;
    private static final int CELL_WIDTH = 380;
    private static final int CELL_HEIGHT = 200;

    private record Measure(String title, ToDoubleFunction<SoakSample> value) {}

    private static final List<Measure> MEASURES = List.of(
            new Measure("Disk use (MB)", SoakSample::diskMegabytes),
            new Measure("Live data files", SoakSample::liveFiles),
            new Measure("Heap after a full collection (MB)", SoakSample::heapMegabytes),
            new Measure("Median commit time (ms)", SoakSample::commitMillis));

    private SoakPlot() {}

    static void write(List<SoakSample> samples, Path folder) throws IOException {
        Files.createDirectories(folder);
        Files.write(
                folder.resolve("samples.txt"),
                samples.stream().map(String::valueOf).toList());
        String charts = IntStream.range(0, MEASURES.size())
                .mapToObj(number -> chart(number, samples))
                .collect(Collectors.joining());
        Files.writeString(folder.resolve("soak.svg"), """
                <svg xmlns="http://www.w3.org/2000/svg" width="%s" height="%s" font-family="sans-serif" font-size="12">
                <rect width="100%%" height="100%%" fill="white"/>
                %s</svg>
                """.formatted(2 * CELL_WIDTH, 2 * CELL_HEIGHT, charts));
    }

    private static String chart(int number, List<SoakSample> samples) {
        Measure measure = MEASURES.get(number);
        long right = samples.get(samples.size() - 1).checkpoints();
        long top = (long) Math.ceil(
                Math.max(1, samples.stream().mapToDouble(measure.value()).max().orElseThrow()));
        String points = samples.stream()
                .map(sample -> WIDTH * sample.checkpoints() / right + ","
                        + Math.round(HEIGHT * (1 - measure.value().applyAsDouble(sample) / top)))
                .collect(Collectors.joining(" "));
        return String.format(
                Locale.ROOT,
                """
                <g transform="translate(%1$d %2$d)">
                <text y="-14" font-weight="bold">%3$s</text>
                <path d="M0 0V%5$dH%4$d" fill="none" stroke="#888"/>
                <text x="-6" y="4" text-anchor="end">%6$,d</text>
                <text x="-6" y="%5$d" text-anchor="end">0</text>
                <text x="%4$d" y="%5$d" dy="16" text-anchor="end">%7$,d checkpoints</text>
                <polyline points="%8$s" fill="none" stroke="#1f6feb" stroke-width="1.5"/>
                </g>
                """,
                55 + number % 2 * CELL_WIDTH,
                40 + number / 2 * CELL_HEIGHT,
                measure.title(),
                WIDTH,
                HEIGHT,
                top,
                right,
                points);
    }
}
