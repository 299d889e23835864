package io.flinklake.scan;

import io.flinklake.predicate.Filter;
import io.flinklake.scan.file.FileTask;
import java.util.List;

/** Narrows a scan to the files and rows that might pass its filter, using knowledge beyond bounds, such as an index. */
public interface FilePruner {
    FilePruner NONE = (files, filter) -> files;

    /** Returns the files that remain. It may drop files, and restrict others to a selection of rows. */
    List<FileTask> prune(List<FileTask> files, Filter filter);
}
