package io.flinklake.benchmark.retention;

import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Options;
import io.flinklake.benchmark.retention.RetentionJob.Leg;
import io.flinklake.benchmark.retention.RetentionJob.Time;
import io.flinklake.benchmark.retention.RetentionResult.Point;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.api.ValidationException;

/** Measures one shape: first the growth of its state, then its speed in interleaved rounds. */
final class RetentionRuns {
    private final MiniCluster cluster;
    private final RetentionShape shape;
    private final Map<Integer, Checksum> expected;
    private final Options options;
    private final long steps;
    private final RetentionResult result;

    /** The contenders that can run the query, each with the kind of time column that it needs. */
    private final Map<Contender, Time> able = new EnumMap<>(Contender.class);

    RetentionRuns(MiniCluster cluster, RetentionShape shape, Map<Integer, Checksum> expected, Options options) {
        this.cluster = cluster;
        this.shape = shape;
        this.expected = expected;
        this.options = options;
        this.steps = History.wholeMinutes(options.rows());
        this.result = new RetentionResult(shape);
    }

    RetentionResult measure(List<Contender> contenders) throws IOException, InterruptedException {
        Random random = new Random(1);
        for (StateBackendKind backend : options.retention().backends()) {
            // A contender that failed on one state backend is tried again on the next.
            for (Contender contender : contenders) {
                for (Time time : Time.values()) {
                    if (!able.containsKey(contender) && grow(contender, time, backend)) {
                        able.put(contender, time);
                    }
                }
            }
            List<Contender> order = new ArrayList<>(able.keySet());
            for (int round = -options.warmUps(); round < options.runs(); round++) {
                for (int history : round < 0 ? List.of(RetentionResult.SHORT) : RetentionResult.TIMED) {
                    Collections.shuffle(order, random);
                    for (Contender contender : order) {
                        time(new Point(contender, backend, history), round);
                    }
                }
            }
        }
        return result;
    }

    /** Measures state growth by savepoints of one untimed job. Returns false if the query is refused or fails. */
    private boolean grow(Contender contender, Time time, StateBackendKind backend)
            throws IOException, InterruptedException {
        String form = time == Time.ROWTIME ? "on the rowtime attribute" : "on a plain TIMESTAMP";
        try (RetentionJob job = new RetentionJob(cluster, shape, time, contender, backend, options)) {
            job.settle();
            for (int history : RetentionResult.PLOTTED) {
                Point point = new Point(contender, backend, history);
                Leg leg = job.advanceTo(history * steps);
                if (leg.stopped()) {
                    log(point, "state", "stopped");
                    break;
                }
                check(point, leg);
                result.bytes().put(point, job.savepointBytes());
                log(point, "state", result.bytes().get(point) + " bytes");
            }
        } catch (TableException | ValidationException e) {
            fault(contender, "refuses it " + form, e);
            return false;
        } catch (ExecutionException e) {
            result.bytes().keySet().removeIf(point -> point.contender() == contender);
            fault(contender, "fails %s, on the %s back end".formatted(form, backend.title()), e);
            return false;
        }
        if (time == Time.PLAIN) {
            result.notes().add(contender.title() + " was measured with the time cast to a plain TIMESTAMP.");
        }
        return true;
    }

    private void time(Point point, int round) throws IOException, InterruptedException {
        if (result.stopped(point).isPresent()) {
            return;
        }
        Optional<Leg> shorter = result.stopped(new Point(point.contender(), point.backend(), RetentionResult.SHORT));
        if (shorter.isPresent()) {
            // The long history begins with the short one, so its run would stop at the same row.
            Leg leg = shorter.get();
            result.add(point, new Leg(leg.rowsPerSecond(), leg.share() / point.history(), leg.output()));
            return;
        }
        Time time = Objects.requireNonNull(able.get(point.contender()));
        try (RetentionJob job = new RetentionJob(cluster, shape, time, point.contender(), point.backend(), options)) {
            job.settle();
            Leg leg = job.advanceTo(point.history() * steps);
            log(
                    point,
                    round < 0 ? "warm-up" : "run " + (round + 1),
                    "%.0f rows/s%s".formatted(leg.rowsPerSecond(), leg.stopped() ? ", stopped" : ""));
            // A warm-up that hit the time limit was warm for most of its time, so it counts as a measured run.
            if (round >= 0 || leg.stopped()) {
                result.add(point, leg);
            }
            if (!leg.stopped()) {
                check(point, leg);
                if (!result.bytes().containsKey(point)) {
                    result.bytes().put(point, job.savepointBytes());
                }
            }
        } catch (ExecutionException e) {
            fault(point.contender(), "fails on the " + point.backend().title() + " back end", e);
        }
    }

    private void check(Point point, Leg leg) {
        Checksum answer = expected.get(point.history());
        if (answer != null && !answer.equals(leg.output())) {
            fault(
                    point.contender(),
                    "gave a **wrong answer** at %dx on the %s back end"
                            .formatted(point.history(), point.backend().title()),
                    new IllegalStateException("%s, but DuckDB has %s".formatted(leg.output(), answer)));
        }
    }

    /** Notes a peer's failure in the report. A failure of our own connector ends the benchmark. */
    private void fault(Contender contender, String what, Exception failure) {
        if (contender.isOurs()) {
            throw new IllegalStateException(
                    "Cannot measure %s: %s %s".formatted(shape.name(), contender.title(), what), failure);
        }
        Throwable cause = failure;
        while (cause.getCause() != null) {
            cause = cause.getCause();
        }
        String reason =
                Objects.toString(cause.getMessage(), "").lines().findFirst().orElse(cause.toString());
        String note = "%s %s: `%s`".formatted(contender.title(), what, reason.replace('`', '\''));
        if (result.notes().add(note)) {
            System.err.println(shape.name() + ": " + note);
        }
    }

    private void log(Point point, String stage, String outcome) {
        System.err.printf(
                "%s, %s, %dx, %s: %s %s%n",
                shape.name(),
                point.backend().id(),
                point.history(),
                stage,
                point.contender().id(),
                outcome);
    }
}
