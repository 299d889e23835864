package io.flinklake.e2e.shell;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;

/**
 * The command line.
 *
 * @param scripts the text of each script, in order
 * @param goesOn whether statements from the user follow the scripts
 */
record ShellArguments(List<String> scripts, boolean goesOn, Map<String, String> settings) {
    static final String USAGE = """
            Usage: bin/lake-sql [-i FILE] [-f FILE] [-Dkey=value ...]

              -f FILE       run a script and exit; the first statement that fails ends it, with status 1
              -i FILE       run a script in the same way, then go on
              -Dkey=value   set an option of Flink, for the session

            Without -f it is an interactive shell, or runs standard input as a script if there is no terminal.
            The session is in batch mode, and waits for each INSERT. JAVA_OPTS adds flags for the JVM.
            Stack traces go to flink-lake-e2e/target/shell.log.
            """;

    static ShellArguments parse(List<String> words) {
        List<String> scripts = new ArrayList<>();
        boolean goesOn = true;
        Map<String, String> settings = new HashMap<>();
        for (Iterator<String> rest = words.iterator(); rest.hasNext(); ) {
            String word = rest.next();
            if (word.equals("-f") || word.equals("-i")) {
                if (!rest.hasNext()) {
                    throw new IllegalArgumentException("Missing file after " + word);
                }
                scripts.add(read(Path.of(rest.next())));
                goesOn &= word.equals("-i");
            } else if (word.matches("-D[^=]+=.*")) {
                settings.put(word.substring(2, word.indexOf('=')), word.substring(word.indexOf('=') + 1));
            } else {
                throw new IllegalArgumentException("Unknown argument " + word + ". --help lists the flags.");
            }
        }
        return new ShellArguments(scripts, goesOn, settings);
    }

    private static String read(Path script) {
        try {
            return Files.readString(script);
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read script " + script, e);
        }
    }
}
