package io.flinklake.e2e.benchmark;

import static java.util.stream.Collectors.joining;

import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** The command line. */
record Options(
        long rows,
        int pageRows,
        int parallelism,
        int warmUps,
        int runs,
        List<Contender> contenders,
        List<Suite> suites,
        List<String> cases,
        Path work,
        boolean reuse) {

    static String usage(List<Suite> suites) {
        return """
                Usage: flink-lake-e2e/benchmark [FLAG ...]

                  --rows N          rows in a table (11000000)
                  --page-rows N     rows in a Parquet page; 0 leaves each writer's default (1024)
                  --parallelism N   Flink's parallelism and DuckDB's threads (1)
                  --warm-ups N      rounds before the measured ones (3)
                  --runs N          measured rounds (7)
                  --engines A,B     of %s (all)
                  --suites A,B      of %s (all)
                  --cases A,B       of %s (all)
                  --work FOLDER     where the tables go (flink-lake-e2e/target/benchmark)
                  --reuse           keep the tables of an earlier run; delete an engine's folder to rewrite its own

                JAVA_OPTS adds flags for the JVM.
                """.formatted(
                        names(List.of(Contender.values()), Contender::id),
                        names(suites, Suite::name),
                        String.join(", ", caseNames(suites)));
    }

    /** Of a repeated flag, the last counts. */
    static Options parse(List<String> arguments, List<Suite> known) {
        long rows = 11_000_000;
        int pageRows = 1024;
        int parallelism = 1;
        int warmUps = 3;
        int runs = 7;
        List<Contender> contenders = List.of(Contender.values());
        List<Suite> suites = known;
        List<String> cases = caseNames(known);
        Path work = Path.of("target", "benchmark");
        boolean reuse = false;
        for (Deque<String> rest = new ArrayDeque<>(arguments); !rest.isEmpty(); ) {
            String flag = rest.remove();
            switch (flag) {
                case "--rows" -> rows = number(flag, rest, 1);
                case "--page-rows" -> pageRows = number(flag, rest, 0);
                case "--parallelism" -> parallelism = number(flag, rest, 1);
                case "--warm-ups" -> warmUps = number(flag, rest, 0);
                case "--runs" -> runs = number(flag, rest, 1);
                case "--engines" -> contenders = choose(flag, rest, List.of(Contender.values()), Contender::id);
                case "--suites" -> suites = choose(flag, rest, known, Suite::name);
                case "--cases" -> cases = choose(flag, rest, caseNames(known), name -> name);
                case "--work" -> work = Path.of(value(flag, rest));
                case "--reuse" -> reuse = true;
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
                contenders,
                suites,
                cases,
                work.toAbsolutePath().normalize(),
                reuse);
    }

    /** The command line as one suite sees it. */
    static Options parseFor(Suite suite, List<String> arguments, List<Suite> known) {
        return parse(Stream.concat(suite.defaultFlags().stream(), arguments.stream()).toList(), known);
    }

    List<Case> casesOf(BatchSuite suite) {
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
