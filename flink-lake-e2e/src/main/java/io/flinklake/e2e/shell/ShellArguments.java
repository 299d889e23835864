package io.flinklake.e2e.shell;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/**
 * The shell's command line, with its scripts already read, so that a missing file is reported before a cluster starts.
 *
 * @param scripts the text of each script, in the order of the flags
 * @param readsInput whether the shell reads statements from the user after the scripts
 */
record ShellArguments(List<String> scripts, boolean readsInput, Map<String, String> settings) {
    /** The scripts' flags are methods, which picocli calls in order. Two list fields would lose the order of -i and -f. */
    @Command(
            customSynopsis = "bin/lake-sql [-i FILE] [-f FILE] [-Dkey=value ...]",
            usageHelpWidth = 120,
            sortOptions = false,
            optionListHeading = "%n",
            footerHeading = "%n",
            footer = {
                "Without -f it is an interactive shell, or runs standard input as a script if there is no terminal.",
                "The session is in batch mode, and waits for each INSERT. JAVA_OPTS adds flags for the JVM.",
                "Stack traces go to flink-lake-e2e/target/shell.log."
            })
    static final class Flags {
        private final List<Path> scripts = new ArrayList<>();
        private boolean readsInput = true;

        @Option(
                names = "-D",
                paramLabel = "key=value",
                order = 3,
                description = "set an option of Flink, for the session")
        Map<String, String> settings = new HashMap<>();

        @Option(
                names = "-f",
                paramLabel = "FILE",
                order = 1,
                description = "run a script and exit; the first statement that fails ends it, with status 1")
        void addScriptAndExit(Path script) {
            scripts.add(script);
            readsInput = false;
        }

        @Option(names = "-i", paramLabel = "FILE", order = 2, description = "run a script in the same way, then go on")
        void addScript(Path script) {
            scripts.add(script);
        }
    }

    static String usage() {
        return new CommandLine(new Flags()).setSeparator(" ").getUsageMessage();
    }

    static ShellArguments parse(List<String> words) {
        Flags flags = new Flags();
        try {
            new CommandLine(flags)
                    .setOverwrittenOptionsAllowed(true)
                    .setExpandAtFiles(false)
                    .parseArgs(words.toArray(String[]::new));
        } catch (ParameterException e) {
            throw new IllegalArgumentException(e.getMessage() + ". --help lists the flags.");
        }
        return new ShellArguments(
                flags.scripts.stream().map(ShellArguments::read).toList(), flags.readsInput, flags.settings);
    }

    private static String read(Path script) {
        try {
            return Files.readString(script);
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read script " + script, e);
        }
    }
}
