package io.flinklake.e2e.manual;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Code blocks of the manual that run in one session.
 *
 * @param name the page and the number of the first SQL block, such as {@code reading.md#1}
 */
record Example(String name, List<Step> steps) {
    /** The folder in which the README and the guide let a reader work. */
    static final String DEMO_FOLDER = "/tmp/lake-demo";

    /** On these pages each block builds on the ones before it. On the others, each SQL block stands alone. */
    private static final Set<String> WALKTHROUGHS = Set.of("guide.md", "indexes.md");

    private static final Pattern BLOCK = Pattern.compile("(?ms)^```(\\w*)\n(.*?)^```$");

    sealed interface Step {}

    /** A {@code sql} block. If the next block is a {@code text} block, that is the result of its last statement. */
    record Script(String text, Optional<String> result) implements Step {}

    /** An {@code sh} block that prepares files in the demo folder. */
    record Shell(String commands) implements Step {}

    static List<Example> all() throws IOException {
        List<Example> examples = new ArrayList<>(onPage(Path.of("../README.md")));
        try (Stream<Path> docs = Files.list(Path.of("../docs"))) {
            for (Path page : docs.filter(file -> file.toString().endsWith(".md"))
                    .sorted()
                    .toList()) {
                examples.addAll(onPage(page));
            }
        }
        return examples;
    }

    private static List<Example> onPage(Path page) throws IOException {
        String name = page.getFileName().toString();
        List<Step> steps = steps(Files.readString(page));
        if (WALKTHROUGHS.contains(name)) {
            return List.of(new Example(name + "#1", steps));
        }
        List<Example> examples = new ArrayList<>();
        for (Step step : steps) {
            examples.add(new Example(name + "#" + (examples.size() + 1), List.of(step)));
        }
        return examples;
    }

    private static List<Step> steps(String page) {
        List<MatchResult> blocks = BLOCK.matcher(page).results().toList();
        List<Step> steps = new ArrayList<>();
        for (int i = 0; i < blocks.size(); i++) {
            String language = blocks.get(i).group(1);
            String text = blocks.get(i).group(2);
            if (language.equals("sql")) {
                Optional<String> result = blocks.stream()
                        .skip(i + 1L)
                        .findFirst()
                        .filter(next -> next.group(1).equals("text"))
                        .map(next -> next.group(2));
                steps.add(new Script(text, result));
            } else if (language.equals("sh") && text.contains(DEMO_FOLDER)) {
                steps.add(new Shell(text));
            }
        }
        return steps;
    }

    @Override
    public String toString() {
        return name;
    }
}
