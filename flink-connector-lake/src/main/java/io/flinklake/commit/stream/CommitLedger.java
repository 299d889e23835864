package io.flinklake.commit.stream;

import io.flinklake.write.CommitRefusedException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.TableMetadata;

/**
 * Records the last commit of each recent run of a streaming sink, so that a restored job can tell what it has already
 * committed. The ledger is a table property that each commit updates atomically. Unlike a snapshot summary, it survives
 * snapshot expiry.
 */
final class CommitLedger {
    /** Its value is {@code run:number:count,...}, the most recent first. */
    static final String PROPERTY = "lake.stream-commits";

    static final int MAX_RUNS = 200;

    enum Finding {
        COMMITTED,
        NOT_COMMITTED,
        FORGOTTEN
    }

    /**
     * The ledger entry for the last commit of one run.
     *
     * @param count the number of streaming commits to the table from all runs, up to and including this one
     */
    private record Line(String run, long number, long count) {
        @Override
        public String toString() {
            return run + ":" + number + ":" + count;
        }
    }

    private static final Pattern LINE = Pattern.compile("([^:,]+):(\\d{1,18}):(\\d{1,18})");

    private final List<Line> lines = new ArrayList<>();

    CommitLedger(TableMetadata table) {
        String text = table.property(PROPERTY, "");
        for (String entry : text.isEmpty() ? new String[0] : text.split(",", -1)) {
            Matcher line = LINE.matcher(entry);
            if (!line.matches()) {
                throw new CommitRefusedException(
                        "Invalid entry '%s' in property '%s' of table %s. Restore the property from an earlier metadata file."
                                .formatted(entry, PROPERTY, table.location()));
            }
            lines.add(new Line(line.group(1), Long.parseLong(line.group(2)), Long.parseLong(line.group(3))));
        }
    }

    long count() {
        return lines.isEmpty() ? 0 : lines.get(0).count();
    }

    Finding find(PendingCommit commit) {
        for (Line line : lines) {
            if (line.run().equals(commit.run())) {
                return line.number() >= commit.number() ? Finding.COMMITTED : Finding.NOT_COMMITTED;
            }
        }
        boolean mayHaveDropped =
                lines.size() >= MAX_RUNS && lines.get(lines.size() - 1).count() > commit.ledgerCount();
        return mayHaveDropped || count() < commit.ledgerCount() ? Finding.FORGOTTEN : Finding.NOT_COMMITTED;
    }

    /** Returns the ledger property with this commit recorded, to be set in the commit itself. */
    Map<String, String> with(PendingCommit commit) {
        return Map.of(
                PROPERTY,
                Stream.concat(
                                Stream.of(new Line(commit.run(), commit.number(), count() + 1)),
                                lines.stream().filter(line -> !line.run().equals(commit.run())))
                        .limit(MAX_RUNS)
                        .map(Line::toString)
                        .collect(Collectors.joining(",")));
    }
}
