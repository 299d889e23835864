package io.flinklake.index;

import io.flinklake.scan.file.FileTask;
import java.util.ArrayList;
import java.util.List;

/** How many data files go into one segment. Every look-up opens every segment, and a split names all its files. */
public final class SegmentSizes {
    private static final long LEAST_ROWS = 1_000_000;
    private static final long MOST_ROWS = 32_000_000;
    private static final int MOST_FILES = 500;

    private SegmentSizes() {}

    /** Cuts files into runs of neighbours: one for each task, if there are rows enough. */
    public static List<List<FileTask>> group(List<FileTask> files, int tasks) {
        long total = files.stream().mapToLong(FileTask::rowCount).sum();
        long runs = Math.max(1, Math.min(tasks, total / LEAST_ROWS));
        long target = Math.min(MOST_ROWS, (total + runs - 1) / runs);
        List<List<FileTask>> groups = new ArrayList<>();
        long rows = 0;
        long before = 0;
        for (FileTask file : files) {
            // By the rows so far, so that short runs do not add up to one more.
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

    public static boolean isSmall(Index.Share live) {
        return live.rows() < LEAST_ROWS && live.members().size() < MOST_FILES;
    }

    public static boolean isMostlyDead(Index.Share live) {
        return 2 * live.rows() < live.segment().rows();
    }
}
