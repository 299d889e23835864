package io.flinklake.e2e.script;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.Sql;
import io.flinklake.e2e.script.Script.Step;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.ExceptionUtils;

/** Runs one script on the shared cluster, up to its first record that does not hold. */
public final class ScriptRunner {
    private static final Pattern VARIABLE = Pattern.compile("\\$\\{(\\w+)}");
    private static final DateTimeFormatter TIMESTAMP = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSS");

    private final Path folder;
    private final Sessions sessions;
    private final Map<String, String> variables = new HashMap<>();
    private final Map<String, LiveQuery> streams = new HashMap<>();
    private final Deque<StreamJob> jobs = new ArrayDeque<>();

    /** The savepoint that a {@code restore-error} took. The next restore starts from it too. */
    private String unusedSavepoint;

    /** @param folder an empty folder, which the script knows as {@code ${tmp}} */
    public ScriptRunner(Path folder) {
        this.folder = folder;
        sessions = new Sessions(folder);
        variables.put("tmp", folder.toString());
    }

    public void run(Script script) {
        try {
            for (Step step : script.steps()) {
                try {
                    run(step);
                } catch (Exception | AssertionError e) {
                    throw new AssertionError("Line %d does not hold:\n%s\n%s".formatted(step.line(), step, e), e);
                }
            }
        } finally {
            cancelAll();
        }
    }

    /** Runs one more record, and leaves the jobs running. */
    public void run(Step step) {
        try {
            execute(step.map(this::substitute));
        } catch (Exception e) {
            ExceptionUtils.rethrow(e);
        }
    }

    public void cancelAll() {
        jobs.forEach(StreamJob::cancel);
        streams.values().forEach(stream -> new StreamJob(stream.job).cancel());
    }

    public Sessions sessions() {
        return sessions;
    }

    public StreamJob lastJob() {
        return jobs.element();
    }

    /** A timestamp's text that is later than every commit so far, and earlier than every commit to come. */
    private static String mark(ZoneId zone) throws InterruptedException {
        Thread.sleep(2);
        String now = TIMESTAMP.format(LocalDateTime.now(zone));
        Thread.sleep(2);
        return now;
    }

    /** The messages of a failure and of its causes. */
    public static String messages(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .map(Throwable::toString)
                .collect(joining("\n"));
    }

    private void execute(Step step) throws Exception {
        String sql = step.body();
        String name = step.argument().split(" ")[0];
        String rest = step.argument().substring(name.length()).strip();
        switch (step.verb()) {
            case "ok" -> sessions.run(sql);
            case "error" -> expectError(step.argument(), catchThrowable(() -> rows(sql)));
            case "query" -> expectRows(rows(sql), step.expected());
            case "eventually" ->
                Eventually.holds(() -> {
                    jobs.forEach(StreamJob::checkNotFailed);
                    expectRows(rows(sql), step.expected());
                });
            case "plan" -> expectPlan(session(name).explainSql(sql), step.expected());
            case "set" -> sessions.set(name, rest);
            case "mark" ->
                variables.put(
                        name, mark(sessions.batch().environment().getConfig().getLocalTimeZone()));
            case "file" -> write(folder.resolve(step.argument()), sql);
            case "job" -> start(sessions.streaming(), sql);
            case "job-error" ->
                expectJobError(step.argument(), () -> {
                    if (!sql.isEmpty()) {
                        start(sessions.streaming(), sql);
                    }
                });
            case "stop" -> jobs.pop().cancel();
            case "restore" -> start(sessions.streamingFrom(savepoint()), sql);
            case "restore-error" -> {
                String savepoint = savepoint();
                expectJobError(step.argument(), () -> start(sessions.streamingFrom(savepoint), sql));
                unusedSavepoint = savepoint;
            }
            case "stream" ->
                streams.put(name, new LiveQuery(sessions.streaming().executeSql(sql)));
            case "cancel" -> new StreamJob(stream(name).job).cancel();
            case "await" -> {
                List<String> expected = sql.isEmpty() ? step.expected() : rows(sql);
                Eventually.holds(() -> expectRows(rows(stream(name)), expected));
            }
            case "await-error" -> Eventually.holds(() -> expectError(rest, catchThrowable(stream(name)::changes)));
            default -> throw new IllegalArgumentException("Invalid record: " + step.verb());
        }
    }

    /** Fills in the variables. */
    public String substitute(String text) {
        return VARIABLE.matcher(text)
                .replaceAll(use -> Matcher.quoteReplacement(
                        Objects.requireNonNull(variables.get(use.group(1)), "Unknown variable " + use.group())));
    }

    private TableEnvironment session(String mode) {
        return switch (mode) {
            case "batch" -> sessions.batch().environment();
            case "streaming" -> sessions.streaming();
            default -> throw new IllegalArgumentException("Invalid mode '" + mode + "': use batch or streaming");
        };
    }

    private LiveQuery stream(String name) {
        return Objects.requireNonNull(streams.get(name), "Unknown stream " + name);
    }

    private void start(TableEnvironment session, String insert) {
        unusedSavepoint = null;
        jobs.push(StreamJob.of(session.executeSql(insert)));
    }

    private String savepoint() {
        return unusedSavepoint != null ? unusedSavepoint : jobs.pop().stopWithSavepoint(folder.resolve("savepoints"));
    }

    private List<String> rows(String query) {
        return sessions.batch().rows(query);
    }

    private static List<String> rows(LiveQuery stream) {
        return LiveQuery.sum(stream.changes().stream()
                .map(row -> Row.ofKind(row.getKind(), Sql.text(row)))
                .toList());
    }

    /** The file appears whole, so a source that watches its folder never reads a part of it. */
    private void write(Path file, String text) throws IOException {
        Files.createDirectories(file.getParent());
        Path draft = Files.writeString(Files.createTempFile(folder, ".", ""), text + "\n");
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    }

    private void expectJobError(String pattern, Runnable start) {
        Throwable refusal = catchThrowable(start::run);
        if (refusal != null) {
            expectError(pattern, refusal);
            return;
        }
        StreamJob job = jobs.element();
        Eventually.holds(() -> expectError(pattern, catchThrowable(job::checkNotFailed)));
        jobs.pop();
    }

    private static void expectError(String pattern, Throwable failure) {
        assertThat(failure).as("an error that matches %s", pattern).isNotNull();
        assertThat(messages(failure)).containsPattern("(?is)" + pattern);
    }

    private static void expectRows(List<String> actual, List<String> expected) {
        assertThat(actual).containsExactlyInAnyOrderElementsOf(expected);
    }

    private static void expectPlan(String explanation, List<String> patterns) {
        String plan = explanation.substring(explanation.indexOf("== Optimized Physical Plan =="));
        for (String line : patterns) {
            if (line.startsWith("+ ")) {
                assertThat(plan).containsPattern(line.substring(2));
            } else if (line.startsWith("- ")) {
                assertThat(plan).doesNotContainPattern(line.substring(2));
            } else {
                throw new IllegalArgumentException("Invalid pattern '" + line + "': begin it with + or -");
            }
        }
    }
}
