package io.flinklake.source;

import io.flinklake.parquet.vector.Vector;
import java.util.List;

/**
 * Rows on their way from the fetching thread to the task's.
 *
 * @param nextRow the position at which their split goes on
 */
record Rows(List<Vector> columns, int size, long nextRow) {}
