package io.flinklake.e2e.tester;

import static java.util.stream.Collectors.joining;

import io.flinklake.e2e.script.Script;
import io.flinklake.e2e.tester.Judge.Finding;
import io.flinklake.e2e.tester.Verdict.Outcome;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Counts the verdicts of a run, and keeps one shrunk script for each distinct failure. */
final class TesterReport {
    /** A later failure with the same reason and all these features is taken for the same. */
    private record Failure(String mode, Verdict verdict, Set<String> features, Path script, AtomicInteger times) {}

    private final Path folder;
    private final Map<String, Map<Outcome, Integer>> counts = new TreeMap<>();
    private final Map<String, Integer> reasons = new TreeMap<>();
    private final List<Failure> failures = new ArrayList<>();

    TesterReport(Path folder) {
        this.folder = folder;
    }

    /** Returns whether this is a failure unlike all that were seen so far. */
    synchronized boolean count(String mode, Finding finding) {
        Verdict verdict = finding.verdict();
        // Statements that fail only together have each been counted as right, so the failure counts on top of them.
        int count = verdict.isFailure() ? 1 : finding.count();
        counts.computeIfAbsent(mode, first -> new EnumMap<>(Outcome.class))
                .merge(verdict.outcome(), count, Integer::sum);
        if (verdict.outcome() == Outcome.REFUSED || verdict.outcome() == Outcome.SET_ASIDE) {
            reasons.merge("%s, %s: %s".formatted(mode, name(verdict.outcome()), verdict.reason()), 1, Integer::sum);
            append(
                    "not-compared.txt",
                    "%s, %s\n%s\n%s\n\n"
                            .formatted(
                                    mode, verdict.reason(), sql(finding.statements()), firstLines(verdict.detail())));
        }
        return verdict.isFailure() && !isKnown(mode, verdict, finding.statements());
    }

    synchronized void addFailure(String mode, String name, Verdict verdict, List<Node> statements, Script script) {
        if (isKnown(mode, verdict, statements)) {
            return;
        }
        String heading =
                "%s, %s: %s\n%s".formatted(mode, features(statements), verdict.reason(), firstLines(verdict.detail()));
        String text = heading.lines().map(line -> "# " + line).collect(joining("\n")) + "\n\n" + script;
        failures.add(
                new Failure(mode, verdict, features(statements), append(name + ".slt", text), new AtomicInteger(1)));
        System.out.println(text);
    }

    /** Writes down the statements of a job, so that it can be found if it never ends. The caller deletes the file. */
    Path noteRunning(String name, List<Node> statements) {
        return append("running-" + name + ".sql", sql(statements));
    }

    synchronized int count(String mode, Outcome... outcomes) {
        return Stream.of(outcomes)
                .mapToInt(outcome -> counts.getOrDefault(mode, Map.of()).getOrDefault(outcome, 0))
                .sum();
    }

    /** The statements whose result was compared with DuckDB's, and not set aside. */
    int compared(String mode) {
        return count(mode, Outcome.AGREES, Outcome.WRONG_ROWS);
    }

    synchronized List<String> failures() {
        return failures.stream()
                .map(failure -> "%s x %s, %s: %s, in %s"
                        .formatted(
                                failure.times,
                                failure.mode,
                                failure.features,
                                failure.verdict.reason(),
                                failure.script))
                .toList();
    }

    synchronized String totals() {
        return counts.keySet().stream()
                .map(mode -> Stream.of(Outcome.values())
                        .map(outcome -> count(mode, outcome) + " " + name(outcome))
                        .collect(joining(", ", mode + ": ", "")))
                .collect(joining("\n"));
    }

    @Override
    public synchronized String toString() {
        return Stream.of(
                        Stream.of(totals()),
                        reasons.entrySet().stream().map(reason -> reason.getValue() + " x " + reason.getKey()),
                        failures().stream())
                .flatMap(lines -> lines)
                .collect(joining("\n"));
    }

    private boolean isKnown(String mode, Verdict verdict, List<Node> statements) {
        Set<String> features = features(statements);
        Optional<Failure> known = failures.stream()
                .filter(failure -> failure.mode.equals(mode) && failure.verdict.isLike(verdict))
                .filter(failure ->
                        failure.features.isEmpty() ? features.isEmpty() : features.containsAll(failure.features))
                .findFirst();
        known.ifPresent(failure -> failure.times.incrementAndGet());
        return known.isPresent();
    }

    private Path append(String name, String text) {
        try {
            return Files.writeString(
                    Files.createDirectories(folder).resolve(name),
                    text,
                    StandardOpenOption.CREATE,
                    StandardOpenOption.APPEND);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Set<String> features(List<Node> statements) {
        return statements.stream()
                .flatMap(Node::nodes)
                .flatMap(node -> node.features().stream())
                .collect(Collectors.toCollection(TreeSet::new));
    }

    private static String sql(List<Node> statements) {
        return statements.stream()
                .flatMap(statement ->
                        Stream.concat(statement.views(Dialect.LAKE), Stream.of(statement.sql(Dialect.LAKE))))
                .collect(joining("\n"));
    }

    private static String firstLines(String text) {
        return text.lines().limit(8).collect(joining("\n"));
    }

    private static String name(Outcome outcome) {
        return outcome.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
}
