package io.flinklake.commit;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.flinklake.io.UncommittedFiles;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.api.common.time.Deadline;
import org.apache.iceberg.TableOperations;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps streaming sinks from starving other writers. An attempt that takes longer than the gap between two checkpoints
 * would lose every race. So a writer that keeps losing leaves a small file beside the table's metadata, and a sink
 * that finds it delays one commit until the file is gone.
 *
 * <p>The file is only a hint, and no commit's safety depends on it. It holds a random token and the milliseconds to
 * wait. A sink waits once for each token, so a writer that has died costs it one delay.
 */
public final class TurnRequest {
    private static final Logger LOG = LoggerFactory.getLogger(TurnRequest.class);
    private static final String NAME = "lake-turn-request";
    private static final Pattern CONTENTS = Pattern.compile("\\S+ (\\d{1,9})");
    private static final Duration LONGEST_WAIT = Duration.ofMinutes(1);
    private static final long POLL_MS = 20;

    private final TableOperations table;
    private String honoured = "";

    public TurnRequest(TableOperations table) {
        this.table = table;
    }

    /** Waits for another writer that has asked for its turn, if there is one. */
    public void giveWay() throws InterruptedException {
        try {
            if (!exists()) {
                return;
            }
            Matcher request = CONTENTS.matcher(read());
            if (request.matches() && !request.group().equals(honoured)) {
                honoured = request.group();
                Deadline end = Deadline.fromNow(
                        Duration.ofMillis(Math.min(Long.parseLong(request.group(1)), LONGEST_WAIT.toMillis())));
                while (end.hasTimeLeft() && exists()) {
                    Thread.sleep(POLL_MS);
                }
            }
        } catch (IOException | RuntimeException e) {
            LOG.debug("Cannot read another writer's request to commit", e);
        }
    }

    void place(Duration wait) {
        try (OutputStream out = table.io().newOutputFile(location()).createOrOverwrite()) {
            out.write((UUID.randomUUID() + " " + wait.toMillis()).getBytes(UTF_8));
        } catch (IOException | RuntimeException e) {
            LOG.debug("Cannot ask the table's streaming sinks to wait", e);
        }
    }

    void withdraw() {
        try {
            UncommittedFiles.delete(table.io(), List.of(location()));
        } catch (RuntimeException e) {
            LOG.debug("Cannot withdraw a request to commit", e);
        }
    }

    private boolean exists() {
        return table.io().newInputFile(location()).exists();
    }

    private String read() throws IOException {
        try (InputStream in = table.io().newInputFile(location()).newStream()) {
            return new String(in.readNBytes(100), UTF_8);
        }
    }

    private String location() {
        return table.metadataFileLocation(NAME);
    }
}
