package io.flinklake.metastore;

import io.flinklake.io.FileLocations;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.util.LocationUtil;

/**
 * The files that tell what a snapshot did beyond what its manifests show: which keys an upsert deleted, or where a
 * compaction moved each row. Only a statement that races with the snapshot reads them, and without them it reports a
 * conflict. They are listed in the snapshot's summary, and expire with it.
 */
public final class Sidecars {
    /** The folder of the sidecars, below the table's. */
    public static final String FOLDER = "_lake/sidecars";

    private static final String SUMMARY_KEY = "lake.sidecars";

    private Sidecars() {}

    public static String folder(TableLocation table) {
        return table.path() + "/" + FOLDER;
    }

    /** The summary entry that lists these files, if there are any. */
    public static Map<String, String> summary(List<String> files) {
        return files.isEmpty()
                ? Map.of()
                : Map.of(SUMMARY_KEY, files.stream().map(FileLocations::name).collect(Collectors.joining(",")));
    }

    public static List<String> of(Snapshot snapshot, String tableFolder) {
        String names = snapshot.summary() == null ? null : snapshot.summary().get(SUMMARY_KEY);
        return Stream.ofNullable(names)
                .flatMap(list -> Stream.of(list.split(",", -1)))
                .filter(name -> name.matches("[\\w-]+\\.\\w+"))
                .map(name -> LocationUtil.stripTrailingSlash(tableFolder) + "/" + FOLDER + "/" + name)
                .toList();
    }
}
