package io.flinklake.index;

import io.flinklake.scan.file.FileTask;
import java.util.ArrayList;
import java.util.List;

/**
 * Decides how many data files go into one segment. Segments should be few, because every lookup opens all of them, but
 * not huge, because a split lists all the data files that it covers.
 */
public final class SegmentSizes {
    private static final long LEAST_ROWS = 1_000_000;
    private static final long MOST_ROWS = 32_000_000;
    private static final int MOST_FILES = 500;

    private SegmentSizes() {}

    /**
     * Divides files into groups of consecutive files, each for one segment. There is a group for each task if there are
     * enough rows.
     */
    public static List<List<FileTask>> group(List<FileTask> files, int tasks) {
        long total = files.stream().mapToLong(FileTask::rowCount).sum();
        long runs = Math.max(1, Math.min(tasks, total / LEAST_ROWS));
        long target = Math.min(MOST_ROWS, (total + runs - 1) / runs);
        List<List<FileTask>> groups = new ArrayList<>();
        long rows = 0;
        long before = 0;
        for (FileTask file : files) {
            // Compare the running total, so that the shortfalls of several groups do not add up to an extra group.
            boolean full =
                    rows >= LEAST_ROWS && (before + file.rowCount() / 2 > target * groups.size() || rows >= MOST_ROWS);
            if (groups.isEmpty() || full || groups.get(groups.size() - 1).size() == MOST_FILES) {
                groups.add(new ArrayList<>());
                rows = 0;
            }
            groups.get(groups.size() - 1).add(file);
            rows += file.rowCount();
            before += file.rowCount();
        }
        return groups;
    }

    public static boolean isSmall(Index.SegmentFiles live) {
        return live.rows() < LEAST_ROWS && live.members().size() < MOST_FILES;
    }

    public static boolean isMostlyDead(Index.SegmentFiles live) {
        return 2 * live.rows() < live.segment().rows();
    }
}
