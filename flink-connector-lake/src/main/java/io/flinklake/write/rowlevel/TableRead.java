package io.flinklake.write.rowlevel;

import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotScan;
import java.io.Serializable;

/**
 * A scan by which a statement reads the table that it changes.
 *
 * @param filter passes at least the rows on which the statement's outcome depends
 * @param findsRows true if the scan finds the rows to change, false if it only supplies values to a subquery
 */
public record TableRead(SnapshotScan target, Filter filter, boolean findsRows) implements Serializable {}
