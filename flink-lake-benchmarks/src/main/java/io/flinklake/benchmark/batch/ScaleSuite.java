package io.flinklake.benchmark.batch;

import static java.util.Objects.requireNonNull;

import io.flinklake.benchmark.Benchmark;
import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Fork;
import io.flinklake.benchmark.Options;
import io.flinklake.benchmark.Report;
import io.flinklake.benchmark.Suite;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** How time and memory grow with the work, for lake alone and under a small heap. */
public final class ScaleSuite implements Suite {
    static final String ROWS = "more-rows";
    static final String FILES = "more-files";
    static final String COMMITS = "more-commits";
    private static final String PARALLELISM = "more-parallelism";
    private static final String SMALL_HEAP = "small-heap";
    private static final String HEAP = "1g";
    private static final int MULTIPLE = 10;

    @Override
    public String name() {
        return "scale";
    }

    @Override
    public List<Contender> contenders() {
        return List.of(Contender.LAKE);
    }

    @Override
    public List<String> caseNames() {
        return List.of(ROWS, FILES, COMMITS, PARALLELISM, SMALL_HEAP);
    }

    @Override
    public String run(Options options) throws Exception {
        StringBuilder out = new StringBuilder()
                .append(growth(ROWS, "rows", options.rows(), options))
                .append(growth(FILES, "files", ScalePoint.FILES, options))
                .append(growth(COMMITS, "commits", ScalePoint.COMMITS, options));
        if (options.cases().contains(PARALLELISM)) {
            Map<String, Double> seconds = measure(PARALLELISM, 1, options);
            double one = requireNonNull(seconds.get("1"));
            double two = requireNonNull(seconds.get("2"));
            out.append("The full scan takes %.2f s at parallelism 1 and %.2f s at 2, net of an empty job: %s.\n\n"
                    .formatted(one, two, Report.ratio(one / two)));
        }
        if (options.cases().contains(SMALL_HEAP)) {
            String suites = "scan,tpch,insert,change,stream";
            Fork.of(HEAP, Benchmark.class)
                    .run(List.of(
                            "--suites",
                            suites,
                            "--engines",
                            "lake,lake-keyed,lake-indexed",
                            "--warm-ups",
                            "0",
                            "--runs",
                            "1",
                            "--commits",
                            "1",
                            "--work",
                            options.work().toString(),
                            "--reuse"));
            out.append("Under the same heap, all our cases of these suites ran and gave the right answers: %s.\n"
                    .formatted(suites.replace(",", ", ")));
        }
        return out.toString();
    }

    private String growth(String name, String unit, long size, Options options)
            throws IOException, InterruptedException {
        if (!options.cases().contains(name)) {
            return "";
        }
        Map<String, Double> small = measure(name, 1, options);
        StringBuilder out = new StringBuilder("| | %,d %s | %,d %2$s | Growth |\n| --- | ---: | ---: | ---: |\n"
                .formatted(size, unit, size * MULTIPLE));
        measure(name, MULTIPLE, options).forEach((figure, large) -> {
            double base = requireNonNull(small.get(figure));
            String number = figure.endsWith("MB") ? "%.0f" : "%.2f";
            out.append("| %s | %s | %s | %.1fx |\n"
                    .formatted(figure, number.formatted(base), number.formatted(large), large / base));
        });
        return out.append('\n').toString();
    }

    private Map<String, Double> measure(String name, int multiple, Options options)
            throws IOException, InterruptedException {
        System.err.printf("%s, %dx%n", name, multiple);
        Map<String, Double> figures = new LinkedHashMap<>();
        Fork.of(HEAP, ScalePoint.class)
                .run(List.of(
                        name,
                        String.valueOf(multiple),
                        options.work().resolve(name()).toString(),
                        String.valueOf(options.rows())))
                .lines()
                .map(line -> line.split("\t", -1))
                .forEach(figure -> figures.put(figure[0], Double.parseDouble(figure[1])));
        return figures;
    }
}
