package io.flinklake.benchmark;

import static java.util.stream.Collectors.joining;

import io.flinklake.benchmark.batch.BatchSuite;
import io.flinklake.benchmark.batch.S3Suite;
import io.flinklake.benchmark.index.IndexSuite;
import io.flinklake.benchmark.retention.RetentionSuite;
import io.flinklake.benchmark.retention.StateBackendKind;
import io.flinklake.benchmark.stream.StreamSuite;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The command line. */
public record Options(
        long rows,
        int pageRows,
        int parallelism,
        int warmUps,
        int runs,
        Streaming streaming,
        Retention retention,
        List<Contender> contenders,
        List<Suite> suites,
        List<String> cases,
        Path work,
        boolean reuse,
        int wideRows,
        @Nullable Publication publish) {

    /** The flags of streaming jobs alone. */
    public record Streaming(long updates, Duration checkpointInterval, Duration scanLimit, int commits) {}

    /** The flags of the retention suite alone. */
    public record Retention(List<StateBackendKind> backends, Duration limit) {}

    static String usage(List<Suite> suites) {
        return """
                Usage: flink-lake-e2e/benchmark [FLAG ...]

                  --rows N          rows in a table (11000000)
                  --page-rows N     rows in a Parquet page; 0 leaves each writer's default (0)
                  --parallelism N   Flink's parallelism and DuckDB's threads (1)
                  --warm-ups N      rounds before the measured ones (3)
                  --runs N          measured rounds (7)
                  --engines A,B     of %s (all)
                  --suites A,B      of %s (all)
                  --cases A,B       of %s (all)
                  --work FOLDER     where the tables go (flink-lake-benchmarks/target/benchmark)
                  --reuse           keep the tables of an earlier run; delete an engine's folder to rewrite its own
                  --publish PAGE    also put the tables into that Markdown page, and the charts beside it
                The tpch suite has --rows as its size at scale 1, which is its default: 6000000.
                By default scan has --warm-ups 2 --runs 5, tpch 2 and 3, and insert and change 1 and 3.
                The bitmap suite runs JMH in a JVM of its own, for --runs rounds (3), and also takes:
                  --wide-rows N     rows of its wide table; 2000000 is the full size (200000)
                The scale suite runs lake alone, in JVMs with a heap of 1 GB, at --rows and ten times as many.

                The stream suite writes its tables anew in each round, and warms up on a twentieth of the rows.
                Its defaults are %s, and it also takes:

                  --updates N       random updates after the load (as many as --rows)
                  --checkpoint-ms N the interval of checkpoints, and the least pause between two (1000)
                  --scan-limit-ms N when the scan after the updates is stopped and reported as a bound (20000)
                  --commits N       one-row commits whose delay is measured, for each discovery interval (30)

                The index suite also warms its writers up on a twentieth of the rows, and times each write once.
                Its defaults are %s.

                The retention suite has a case for each shape. --rows is the short history, rounded up to whole minutes
                of 6000 rows. The parallelism is always 1. It plots state against history in retention/state.svg
                under --work. Its defaults are %s, and it also takes --checkpoint-ms and:

                  --backends A,B    of %s (all)
                  --run-limit-ms N  when a run is stopped and reported with the rate that it had reached (10000)

                The s3 suite counts requests and bytes in one run of each case, and needs SeaweedFS's weed on the PATH.
                Its defaults are %s.

                JAVA_OPTS adds flags for the JVM.
                """.formatted(
                        names(List.of(Contender.values()), Contender::id),
                        names(suites, Suite::name),
                        String.join(", ", caseNames(suites)),
                        String.join(" ", StreamSuite.DEFAULT_FLAGS),
                        String.join(" ", IndexSuite.DEFAULT_FLAGS),
                        String.join(" ", RetentionSuite.DEFAULT_FLAGS),
                        names(List.of(StateBackendKind.values()), StateBackendKind::id),
                        String.join(" ", S3Suite.DEFAULT_FLAGS));
    }

    /** Of a repeated flag, the last counts. */
    public static Options parse(List<String> arguments, List<Suite> known) {
        long rows = 11_000_000;
        int pageRows = 0;
        int parallelism = 1;
        int warmUps = 3;
        int runs = 7;
        OptionalLong updates = OptionalLong.empty();
        Duration checkpointInterval = Duration.ofSeconds(1);
        Duration scanLimit = Duration.ofSeconds(20);
        int commits = 30;
        List<StateBackendKind> backends = List.of(StateBackendKind.values());
        Duration runLimit = Duration.ofSeconds(10);
        List<Contender> contenders = List.of(Contender.values());
        List<Suite> suites = known;
        List<String> cases = caseNames(known);
        Path work = Path.of("target", "benchmark");
        boolean reuse = false;
        int wideRows = 200_000;
        Publication publish = null;
        for (Deque<String> rest = new ArrayDeque<>(arguments); !rest.isEmpty(); ) {
            String flag = rest.remove();
            switch (flag) {
                case "--rows" -> rows = number(flag, rest, 1);
                case "--page-rows" -> pageRows = number(flag, rest, 0);
                case "--parallelism" -> parallelism = number(flag, rest, 1);
                case "--warm-ups" -> warmUps = number(flag, rest, 0);
                case "--runs" -> runs = number(flag, rest, 1);
                case "--updates" -> updates = OptionalLong.of(number(flag, rest, 1));
                case "--checkpoint-ms" -> checkpointInterval = Duration.ofMillis(number(flag, rest, 10));
                case "--scan-limit-ms" -> scanLimit = Duration.ofMillis(number(flag, rest, 1));
                case "--commits" -> commits = number(flag, rest, 1);
                case "--backends" ->
                    backends = choose(flag, rest, List.of(StateBackendKind.values()), StateBackendKind::id);
                case "--run-limit-ms" -> runLimit = Duration.ofMillis(number(flag, rest, 1));
                case "--engines" -> contenders = choose(flag, rest, List.of(Contender.values()), Contender::id);
                case "--suites" -> suites = choose(flag, rest, known, Suite::name);
                case "--cases" -> cases = choose(flag, rest, caseNames(known), name -> name);
                case "--work" -> work = Path.of(value(flag, rest));
                case "--reuse" -> reuse = true;
                case "--wide-rows" -> wideRows = number(flag, rest, 10_000);
                case "--publish" ->
                    publish = new Publication(Path.of(value(flag, rest)).toAbsolutePath());
                default -> throw new IllegalArgumentException("Unknown flag " + flag);
            }
        }
        List<String> wanted = cases;
        List<Contender> chosen = contenders;
        suites = suites.stream()
                .filter(suite -> caseNames(List.of(suite)).stream().anyMatch(wanted::contains))
                .filter(suite -> suite.contenders().stream().anyMatch(chosen::contains))
                .toList();
        return new Options(
                rows,
                pageRows,
                parallelism,
                warmUps,
                runs,
                new Streaming(updates.orElse(rows), checkpointInterval, scanLimit, commits),
                new Retention(backends, runLimit),
                contenders,
                suites,
                cases,
                work.toAbsolutePath().normalize(),
                reuse,
                wideRows,
                publish);
    }

    Options withRuns(int others) {
        return new Options(
                rows,
                pageRows,
                parallelism,
                warmUps,
                others,
                streaming,
                retention,
                contenders,
                suites,
                cases,
                work,
                reuse,
                wideRows,
                publish);
    }

    /** The command line as one suite sees it. */
    public static Options parseFor(Suite suite, List<String> arguments, List<Suite> known) {
        return parse(
                Stream.concat(suite.defaultFlags().stream(), arguments.stream()).toList(), known);
    }

    public List<Case> casesOf(BatchSuite suite) {
        return suite.cases(rows, parallelism).stream()
                .filter(each -> cases.contains(each.name()))
                .filter(each ->
                        suite.contenders().stream().filter(contenders::contains).anyMatch(each::suits))
                .toList();
    }

    /** Those who have a case to run, so that no table is written in vain. */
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

    private static String value(String flag, Deque<String> rest) {
        if (rest.isEmpty()) {
            throw new IllegalArgumentException("Missing value after " + flag);
        }
        return rest.remove();
    }

    private static int number(String flag, Deque<String> rest, int least) {
        String text = value(flag, rest);
        if (!text.matches("\\d{1,9}") || Integer.parseInt(text) < least) {
            throw new IllegalArgumentException(
                    "Invalid %s %s: expected a number from %d to 999999999".formatted(flag, text, least));
        }
        return Integer.parseInt(text);
    }

    private static <T> List<T> choose(String flag, Deque<String> rest, List<T> known, Function<T, String> name) {
        List<String> chosen = Arrays.asList(value(flag, rest).split(",", -1));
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
