package io.flinklake.e2e.script;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** A SQL script with its expected results. {@code src/test/sql/README.md} describes the format. */
public record Script(List<Step> steps) {
    private static final String RULE = "----";

    /**
     * One record of a script.
     *
     * @param argument what follows the verb on the first line
     * @param body the lines between the first and the rule
     * @param expected the lines after the rule
     */
    public record Step(int line, String verb, String argument, String body, List<String> expected) {
        public static Step of(String verb, String argument, String body) {
            return new Step(0, verb, argument, body, List.of());
        }

        public Step expecting(List<String> rows) {
            return new Step(line, verb, argument, body, rows);
        }

        Step map(UnaryOperator<String> text) {
            return new Step(
                    line,
                    verb,
                    text.apply(argument),
                    text.apply(body),
                    expected.stream().map(text).toList());
        }

        @Override
        public String toString() {
            List<String> lines = new ArrayList<>(List.of((verb + " " + argument).strip()));
            lines.addAll(body.lines().toList());
            if (!expected.isEmpty() || verb.equals("query") || verb.equals("eventually")) {
                lines.add(RULE);
                lines.addAll(expected);
            }
            return String.join("\n", lines);
        }
    }

    public static Script parse(String text) {
        List<String> lines = text.lines().toList();
        List<Step> steps = new ArrayList<>();
        int next = 0;
        while (next < lines.size()) {
            String head = lines.get(next++);
            if (head.isBlank() || head.startsWith("#")) {
                continue;
            }
            List<String> rest =
                    lines.stream().skip(next).takeWhile(line -> !line.isBlank()).toList();
            List<String> body =
                    rest.stream().takeWhile(line -> !line.equals(RULE)).toList();
            String verb = head.split(" ")[0];
            steps.add(new Step(
                    next,
                    verb,
                    head.substring(verb.length()).strip(),
                    String.join("\n", body),
                    rest.stream().skip(body.size() + 1L).toList()));
            next += rest.size();
        }
        return new Script(steps);
    }

    @Override
    public String toString() {
        return steps.stream().map(Step::toString).collect(joining("\n\n", "", "\n"));
    }
}
