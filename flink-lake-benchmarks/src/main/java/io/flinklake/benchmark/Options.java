package io.flinklake.benchmark;

import static java.util.stream.Collectors.joining;

import io.flinklake.benchmark.batch.BatchSuite;
import io.flinklake.benchmark.retention.StateBackendKind;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** The benchmark's command line. Picocli sets the fields, and they do not change after {@link #parse}. */
@Command(
        customSynopsis = "flink-lake-e2e/benchmark [FLAG ...]",
        usageHelpWidth = 120,
        sortOptions = false,
        optionListHeading = "%n")
public final class Options {
    private static final int MAX_NUMBER = 999_999_999;

    /** The flags that only streaming jobs use. */
    public record Streaming(long updates, Duration checkpointInterval, Duration scanLimit, int commits) {}

    @Option(names = "--rows", paramLabel = "N", description = "rows in a table (${DEFAULT-VALUE})")
    private int rows = 11_000_000;

    @Option(
            names = "--page-rows",
            paramLabel = "N",
            description = "rows in a Parquet page; 0 leaves each writer's default (${DEFAULT-VALUE})")
    private int pageRows = 0;

    @Option(
            names = "--parallelism",
            paramLabel = "N",
            description = "Flink's parallelism and DuckDB's threads (${DEFAULT-VALUE})")
    private int parallelism = 1;

    @Option(names = "--warm-ups", paramLabel = "N", description = "rounds before the measured ones (${DEFAULT-VALUE})")
    private int warmUps = 3;

    @Option(names = "--runs", paramLabel = "N", description = "measured rounds (${DEFAULT-VALUE})")
    private int runs = 7;

    @Option(names = "--engines", paramLabel = "A,B", description = "some of the engines below (all)")
    private @Nullable String engineNames;

    @Option(names = "--suites", paramLabel = "A,B", description = "some of the suites below (all)")
    private @Nullable String suiteNames;

    @Option(names = "--cases", paramLabel = "A,B", description = "some of the cases below (all)")
    private @Nullable String caseNames;

    @Option(
            names = "--work",
            paramLabel = "FOLDER",
            description = "where the tables go (flink-lake-benchmarks/target/benchmark)")
    private Path work = Path.of("target", "benchmark");

    @Option(
            names = "--reuse",
            description = "keep the tables of an earlier run; delete an engine's folder to rewrite its own")
    private boolean reuse;

    @Option(
            names = "--publish",
            paramLabel = "PAGE",
            description = "also put the tables into that Markdown page, and the charts beside it")
    private @Nullable Path page;

    @Option(
            names = "--flights",
            paramLabel = "FILE",
            description = "flights: flights-3m.parquet, from the npm package vega-datasets")
    private @Nullable Path flights;

    @Option(
            names = "--wide-rows",
            paramLabel = "N",
            description = "bitmap: rows of the wide table; 2000000 is the full size (${DEFAULT-VALUE})")
    private int wideRows = 200_000;

    @Option(
            names = "--updates",
            paramLabel = "N",
            description = "stream and merge: updates after the load (as many as --rows)")
    private @Nullable Integer updates;

    @Option(
            names = "--checkpoint-ms",
            paramLabel = "N",
            description =
                    "streaming jobs: the interval of checkpoints, and the least pause between two (${DEFAULT-VALUE})")
    private int checkpointMillis = 1000;

    @Option(
            names = "--scan-limit-ms",
            paramLabel = "N",
            description =
                    "stream: when the scan after the updates is stopped and reported as a bound (${DEFAULT-VALUE})")
    private int scanLimitMillis = 20_000;

    @Option(
            names = "--commits",
            paramLabel = "N",
            description =
                    "stream: one-row commits whose delay is measured, for each discovery interval (${DEFAULT-VALUE})")
    private int commits = 30;

    @Option(
            names = "--backends",
            paramLabel = "A,B",
            description = "retention and shapes: some of the state backends below (all)")
    private @Nullable String backendNames;

    @Option(
            names = "--run-limit-ms",
            paramLabel = "N",
            description = "keys: when a run is stopped and reported with its rate so far (${DEFAULT-VALUE})")
    private int runLimitMillis = 10_000;

    @Option(names = "--keys", paramLabel = "N", description = "shapes: only this number of keys (1, 1000 and 1000000)")
    private @Nullable Long keys;

    private final List<Suite> known;
    private List<Contender> contenders = List.of();
    private List<Suite> suites = List.of();
    private List<String> cases = List.of();
    private List<StateBackendKind> backends = List.of();

    private Options(List<Suite> known) {
        this.known = known;
    }

    static String usage(List<Suite> suites) {
        return new CommandLine(new Options(suites)).setSeparator(" ").getUsageMessage()
                + """

                Engines: %s
                State backends: %s

                Suites, with their own defaults and their cases:
                %s
                The tpch suite has --rows as its size at scale 1, which is its default.
                The bitmap suite runs JMH in a JVM of its own.
                The scale suite runs lake alone, in JVMs with a heap of 1 GB, at --rows and ten times as many.
                The stream suite writes its tables anew in each round, and warms up on a twentieth of the rows.
                The keys suite runs each case once, in a JVM with a heap of 1 GB. A large case has ten times --rows, and a
                parallel one has the parallelism 2.
                The merge suite has a case for each merge engine.
                The index suite also warms its writers up on a twentieth of the rows, and times each write once.
                The retention suite has a case for each shape. --rows is the short history, rounded up to whole minutes
                of 6000 rows. The parallelism is always 1. It plots state against history in retention/state.svg
                under --work.
                The shapes suite has the same cases, and times them over lake tables.
                The s3 suite counts requests and bytes in one run of each case, and needs SeaweedFS's weed on the PATH.

                JAVA_OPTS adds flags for the JVM.
                """.formatted(
                                names(List.of(Contender.values()), Contender::id),
                                names(List.of(StateBackendKind.values()), StateBackendKind::id),
                                suites.stream().map(Options::describe).collect(joining()));
    }

    private static String describe(Suite suite) {
        String defaults = suite.defaultFlags().stream().map(flag -> " " + flag).collect(joining());
        return "  %s%s\n      %s\n".formatted(suite.name(), defaults, String.join(", ", suite.caseNames()));
    }

    /**
     * Parses and validates the arguments. If a flag is repeated, its last value counts.
     *
     * @throws ParameterException if a flag is unknown, or its value is missing or malformed
     * @throws IllegalArgumentException if a value is out of range, or names nothing
     */
    public static Options parse(List<String> arguments, List<Suite> known) {
        Options options = new Options(known);
        new CommandLine(options)
                .setOverwrittenOptionsAllowed(true)
                .setExpandAtFiles(false)
                .parseArgs(arguments.toArray(String[]::new));
        options.checkNumbers();
        options.resolveNames();
        return options;
    }

    /** Parses the arguments on top of the suite's own defaults. */
    public static Options parseFor(Suite suite, List<String> arguments, List<Suite> known) {
        return parse(
                Stream.concat(suite.defaultFlags().stream(), arguments.stream()).toList(), known);
    }

    public long rows() {
        return rows;
    }

    public int pageRows() {
        return pageRows;
    }

    public int parallelism() {
        return parallelism;
    }

    public int warmUps() {
        return warmUps;
    }

    public int runs() {
        return runs;
    }

    public @Nullable Path flights() {
        return flights;
    }

    public int wideRows() {
        return wideRows;
    }

    public Optional<Long> keys() {
        return Optional.ofNullable(keys);
    }

    public boolean reuse() {
        return reuse;
    }

    public Path work() {
        return work.toAbsolutePath().normalize();
    }

    public @Nullable Publication publish() {
        return page == null ? null : new Publication(page.toAbsolutePath());
    }

    public Streaming streaming() {
        return new Streaming(
                updates == null ? rows : updates,
                Duration.ofMillis(checkpointMillis),
                Duration.ofMillis(scanLimitMillis),
                commits);
    }

    public Duration runLimit() {
        return Duration.ofMillis(runLimitMillis);
    }

    public List<StateBackendKind> backends() {
        return backends;
    }

    public List<Contender> contenders() {
        return contenders;
    }

    /** The chosen suites that have both a chosen case and a chosen contender. */
    public List<Suite> suites() {
        return suites;
    }

    public List<String> cases() {
        return cases;
    }

    public List<Case> casesOf(BatchSuite suite) {
        return suite.cases(rows, parallelism).stream()
                .filter(each -> cases.contains(each.name()))
                .filter(each ->
                        suite.contenders().stream().filter(contenders::contains).anyMatch(each::suits))
                .toList();
    }

    /** The chosen contenders that have a case to run. Tables are written only for these. */
    List<Contender> contendersOf(BatchSuite suite) {
        List<Case> work = casesOf(suite);
        return suite.contenders().stream()
                .filter(contenders::contains)
                .filter(contender -> work.stream().anyMatch(each -> each.suits(contender)))
                .toList();
    }

    private static List<String> caseNames(List<Suite> suites) {
        return suites.stream()
                .flatMap(suite -> suite.caseNames().stream())
                .distinct()
                .toList();
    }

    private void checkNumbers() {
        checkRange("--rows", rows, 1);
        checkRange("--page-rows", pageRows, 0);
        checkRange("--parallelism", parallelism, 1);
        checkRange("--warm-ups", warmUps, 0);
        checkRange("--runs", runs, 1);
        checkRange("--wide-rows", wideRows, 10_000);
        checkRange("--updates", streaming().updates(), 1);
        checkRange("--checkpoint-ms", checkpointMillis, 10);
        checkRange("--scan-limit-ms", scanLimitMillis, 1);
        checkRange("--commits", commits, 1);
        checkRange("--keys", keys().orElse(1L), 1);
        checkRange("--run-limit-ms", runLimitMillis, 1);
    }

    private static void checkRange(String flag, long value, int least) {
        if (value < least || value > MAX_NUMBER) {
            throw new IllegalArgumentException(
                    "Invalid %s %d: expected a number from %d to %d".formatted(flag, value, least, MAX_NUMBER));
        }
    }

    private void resolveNames() {
        contenders = choose("--engines", engineNames, List.of(Contender.values()), Contender::id);
        backends = choose("--backends", backendNames, List.of(StateBackendKind.values()), StateBackendKind::id);
        cases = choose("--cases", caseNames, caseNames(known), name -> name);
        suites = choose("--suites", suiteNames, known, Suite::name).stream()
                .filter(suite -> suite.caseNames().stream().anyMatch(cases::contains))
                .filter(suite -> suite.contenders().stream().anyMatch(contenders::contains))
                .toList();
    }

    /** The known items that a comma-separated list names, in their usual order, or all if the flag was not given. */
    private static <T> List<T> choose(String flag, @Nullable String value, List<T> known, Function<T, String> name) {
        if (value == null) {
            return known;
        }
        List<String> chosen = List.of(value.split(",", -1));
        for (String choice : chosen) {
            if (known.stream().map(name).noneMatch(choice::equals)) {
                throw new IllegalArgumentException(
                        "Invalid %s %s: expected one of %s".formatted(flag, choice, names(known, name)));
            }
        }
        return known.stream().filter(each -> chosen.contains(name.apply(each))).toList();
    }

    private static <T> String names(List<T> all, Function<T, String> name) {
        return all.stream().map(name).collect(joining(", "));
    }
}
