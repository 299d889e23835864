package io.flinklake.io;

import java.util.Collection;
import org.apache.iceberg.io.FileIO;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes files that the caller itself wrote and that no snapshot references. It never throws, because it often runs
 * just after the storage has failed, when a second error would hide the first. Flink also stops the whole task manager
 * if a failed task's operator cannot close.
 */
public final class UncommittedFiles {
    private static final Logger LOG = LoggerFactory.getLogger(UncommittedFiles.class);

    private UncommittedFiles() {}

    /** Deletes the files, but stops at the first failure, as each further attempt might wait for a timeout. */
    public static void delete(FileIO io, Collection<String> locations) {
        try {
            locations.forEach(io::deleteFile);
        } catch (RuntimeException e) {
            LOG.warn("Up to {} unused files stay behind. remove_orphan_files deletes them", locations.size(), e);
        }
    }
}
