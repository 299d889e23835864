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
 * The last commit of each recent run of a streaming sink. It is a table property that changes with the commit itself,
 * so unlike a snapshot's summary it outlives expiry.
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

    /** @param count how many streaming commits the table had taken, this one included */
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

    /** The property once the table holds the commit. */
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
