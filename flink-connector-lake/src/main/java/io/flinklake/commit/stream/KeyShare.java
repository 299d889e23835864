package io.flinklake.commit.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.flinklake.write.TableWriter;
import java.util.UUID;

/**
 * One writer's share of a table's keys. A file that holds only keys of one share has that share's tag in its name, so
 * the other writers need not open it.
 *
 * @param group identifies one way of dividing the keys. It changes with the job, and when the job is rescaled
 */
public record KeyShare(String group, int writer) {
    public static KeyShare of(UUID sinkId, int writer, int writers, int keyGroups) {
        UUID group = UUID.nameUUIDFromBytes((sinkId + "/" + writers + "/" + keyGroups).getBytes(UTF_8));
        return new KeyShare(Long.toHexString(group.getLeastSignificantBits()), writer);
    }

    /** What the names of this share's files end with, before the extension. */
    public String tag() {
        return "-" + writer + "-" + group;
    }

    /** Whether a file is known to hold none of this share's keys. */
    public boolean isOfOtherWriter(String path) {
        return path.endsWith("-" + group + TableWriter.EXTENSION) && !path.endsWith(tag() + TableWriter.EXTENSION);
    }
}
