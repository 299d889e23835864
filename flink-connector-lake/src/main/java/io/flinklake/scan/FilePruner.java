package io.flinklake.scan;

import io.flinklake.predicate.Filter;
import io.flinklake.scan.file.FileTask;
import java.util.List;

/** Narrows the files of a scan to the rows that might pass its filter, by what it knows besides their bounds. */
public interface FilePruner {
    FilePruner NONE = (files, filter) -> files;

    /** It may leave files out, and give others a selection. */
    List<FileTask> prune(List<FileTask> files, Filter filter);
}
