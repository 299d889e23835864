package io.flinklake.io;

import java.util.Collection;
import org.apache.iceberg.io.FileIO;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes files that the caller itself wrote and that no snapshot holds. It never fails. It runs when the storage may just have failed, where a
 * second error would hide the first. Worse, Flink stops a whole task manager if a failed task's operator cannot close.
 */
public final class UncommittedFiles {
    private static final Logger LOG = LoggerFactory.getLogger(UncommittedFiles.class);

    private UncommittedFiles() {}

    /** Gives up at the first failure, as each further one might wait out a timeout. */
    public static void delete(FileIO io, Collection<String> locations) {
        try {
            locations.forEach(io::deleteFile);
        } catch (RuntimeException e) {
            LOG.warn("Up to {} unused files stay behind. remove_orphan_files deletes them", locations.size(), e);
        }
    }
}
