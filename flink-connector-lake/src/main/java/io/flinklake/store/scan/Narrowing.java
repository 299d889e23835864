package io.flinklake.store.scan;

import io.flinklake.predicate.Filter;
import java.util.List;

/** Narrows the files of a scan to the rows that might pass its filter, by what it knows besides their bounds. */
public interface Narrowing {
    Narrowing NONE = (files, filter) -> files;

    /** It may leave files out, and give others a selection. */
    List<FileTask> narrow(List<FileTask> files, Filter filter);
}
