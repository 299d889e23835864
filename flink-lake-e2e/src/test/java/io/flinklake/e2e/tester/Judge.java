package io.flinklake.e2e.tester;

import static org.assertj.core.api.Assertions.catchThrowable;

import io.flinklake.e2e.tester.Verdict.Outcome;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.table.api.ValidationException;

/** Compares our results with DuckDB's. Where they differ, Flink without our connector shows whose fault that is. Wrong rows are a failure in either case. */
record Judge(Harness harness, Engines engines) {
    private static final Pattern LOOKUP_REFUSAL = Pattern.compile(
            "Temporal table join requires an equality|LookupJoin doesn't support|Missing conversions? (is|are) FlinkLogicalSnapshot");

    /**
     * @param statements more than one if they fail only when they run together
     * @param count how many generated statements this accounts for
     */
    record Finding(List<Node> statements, int count, Verdict verdict) {}

    /** Runs the statements together, and then those that went wrong by themselves. */
    List<Finding> screen(List<Node> statements) {
        List<Finding> findings = new ArrayList<>();
        List<Node> valid = new ArrayList<>();
        List<List<String>> expected = new ArrayList<>();
        for (Node statement : statements) {
            Throwable invalid = catchThrowable(() -> expected.add(harness.expected(engines, statement)));
            if (invalid == null) {
                valid.add(statement);
            } else {
                engines.closeDuckDb();
                findings.add(new Finding(List.of(statement), 1, Verdict.of(Outcome.SET_ASIDE, "DuckDB: ", invalid)));
            }
        }
        if (valid.size() == 1) {
            findings.add(alone(valid.get(0)));
        } else if (!valid.isEmpty()) {
            List<List<String>> actual = new ArrayList<>();
            Throwable failure = catchThrowable(() -> actual.addAll(harness.actual(engines, valid, expected)));
            findings.addAll(failure == null ? compare(valid, expected, actual) : isolate(valid));
        }
        return findings;
    }

    /** One verdict on statements that run together. */
    Verdict verdict(List<Node> statements) {
        List<List<String>> expected = new ArrayList<>();
        Throwable invalid =
                catchThrowable(() -> statements.forEach(each -> expected.add(harness.expected(engines, each))));
        if (invalid != null) {
            engines.closeDuckDb();
            return Verdict.of(Outcome.SET_ASIDE, "DuckDB: ", invalid);
        }
        List<List<String>> actual = new ArrayList<>();
        Throwable failure = catchThrowable(() -> actual.addAll(harness.actual(engines, statements, expected)));
        if (failure == null && actual.equals(expected)) {
            return Verdict.AGREES;
        }
        if (failure != null && isOurRefusal(failure) && !plans(statements.get(0))) {
            return Verdict.of(Outcome.REFUSED, "", failure);
        }
        if (failure != null && isUnplannableLookup(failure)) {
            return Verdict.of(Outcome.SET_ASIDE, "Flink: ", failure);
        }
        List<List<String>> neutral = new ArrayList<>();
        Throwable neutralFailure = catchThrowable(() -> neutral.addAll(harness.neutral(engines, statements)));
        if (failure != null) {
            return neutralFailure != null && Verdict.reason(neutralFailure).equals(Verdict.reason(failure))
                    ? Verdict.of(Outcome.SET_ASIDE, "Flink: ", failure)
                    : Verdict.of(Outcome.ERROR, "", failure);
        }
        String detail = "DuckDB: %s\nOurs: %s\nFlink alone: %s"
                .formatted(expected, actual, neutralFailure == null ? neutral : Verdict.reason(neutralFailure));
        return new Verdict(
                Outcome.WRONG_ROWS, neutral.equals(actual) ? "wrong rows, in Flink alone too" : "wrong rows", detail);
    }

    private Finding alone(Node statement) {
        return new Finding(List.of(statement), 1, verdict(List.of(statement)));
    }

    private List<Finding> compare(List<Node> statements, List<List<String>> expected, List<List<String>> actual) {
        List<Finding> findings = new ArrayList<>();
        boolean wrongOnlyTogether = false;
        for (int each = 0; each < statements.size(); each++) {
            boolean agrees = actual.get(each).equals(expected.get(each));
            Finding finding = agrees
                    ? new Finding(List.of(statements.get(each)), 1, Verdict.AGREES)
                    : alone(statements.get(each));
            wrongOnlyTogether |= !agrees && finding.verdict.equals(Verdict.AGREES);
            findings.add(finding);
        }
        if (wrongOnlyTogether) {
            findings.add(together(findings));
        }
        return findings;
    }

    /** Finds the statements that made a job fail: first those that cannot be planned, and else by halves. */
    private List<Finding> isolate(List<Node> statements) {
        Map<Boolean, List<Node>> planned = statements.stream().collect(Collectors.partitioningBy(this::plans));
        List<Finding> findings = new ArrayList<>();
        if (!planned.get(false).isEmpty()) {
            planned.get(false).forEach(statement -> findings.add(alone(statement)));
            findings.addAll(screen(planned.get(true)));
            return findings;
        }
        findings.addAll(screen(statements.subList(0, statements.size() / 2)));
        findings.addAll(screen(statements.subList(statements.size() / 2, statements.size())));
        if (findings.stream().allMatch(finding -> finding.verdict.equals(Verdict.AGREES))) {
            findings.add(together(findings));
        }
        return findings;
    }

    /** Runs the statements that are right by themselves as one job again. They have been counted already. */
    private Finding together(List<Finding> findings) {
        List<Node> right = findings.stream()
                .filter(finding -> finding.count == 1 && finding.verdict.equals(Verdict.AGREES))
                .map(finding -> finding.statements.get(0))
                .toList();
        return new Finding(right, 0, verdict(right));
    }

    private boolean plans(Node statement) {
        return catchThrowable(() -> harness.plan(engines, statement)) == null;
    }

    /** The neutral connector has no lookups, so it cannot show that Flink refuses one. */
    private static boolean isUnplannableLookup(Throwable failure) {
        return LOOKUP_REFUSAL
                .matcher(String.valueOf(Verdict.root(failure).getMessage()))
                .find();
    }

    private static boolean isOurRefusal(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .anyMatch(cause -> cause instanceof ValidationException
                        && cause.getStackTrace()[0].getClassName().startsWith("io.flinklake."));
    }
}
