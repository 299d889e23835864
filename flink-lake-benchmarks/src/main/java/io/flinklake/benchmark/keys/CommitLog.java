package io.flinklake.benchmark.keys;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Reads from a table's own metadata when each checkpoint's rows became visible. */
final class CommitLog {
    private static final ObjectMapper JSON = new ObjectMapper();

    private CommitLog() {}

    /** The times of the streaming commits that added rows, oldest first, in milliseconds since 1970. */
    static List<Long> read(KeyedTable table) throws IOException {
        try {
            return table.contender().isPaimon() ? ofPaimon(table.location()) : ofIceberg(table.location());
        } catch (FileNotFoundException | NoSuchFileException | NumberFormatException e) {
            // A commit is replacing the file that names the newest version.
            return List.of();
        }
    }

    /** A checkpoint is visible once its last snapshot exists, because rows in level 0 wait for their compaction. */
    private static List<Long> ofPaimon(Path table) throws IOException {
        Map<Long, Long> byCheckpoint = new TreeMap<>();
        long latest = number(table.resolve("snapshot/LATEST"));
        for (long id = 1; id <= latest; id++) {
            JsonNode snapshot =
                    JSON.readTree(table.resolve("snapshot/snapshot-" + id).toFile());
            long checkpoint = snapshot.get("commitIdentifier").asLong();
            boolean adds = snapshot.get("commitKind").asText().equals("APPEND")
                    && snapshot.get("deltaRecordCount").asLong() > 0;
            if (checkpoint != Long.MAX_VALUE && (adds || byCheckpoint.containsKey(checkpoint))) {
                byCheckpoint.put(checkpoint, snapshot.get("timeMillis").asLong());
            }
        }
        return List.copyOf(byCheckpoint.values());
    }

    /** The first snapshot is that of the load. */
    private static List<Long> ofIceberg(Path table) throws IOException {
        long version = number(table.resolve("metadata/version-hint.text"));
        List<Long> times = new ArrayList<>();
        for (JsonNode snapshot : JSON.readTree(
                        table.resolve("metadata/v" + version + ".metadata.json").toFile())
                .get("snapshots")) {
            JsonNode summary = snapshot.get("summary");
            if (snapshot.has("parent-snapshot-id")
                    && summary.has("added-records")
                    && !summary.get("operation").asText().equals("replace")) {
                times.add(snapshot.get("timestamp-ms").asLong());
            }
        }
        return times.stream().sorted().toList();
    }

    private static long number(Path file) throws IOException {
        return Long.parseLong(Files.readString(file).strip());
    }
}
