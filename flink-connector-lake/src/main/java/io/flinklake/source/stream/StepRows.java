package io.flinklake.source.stream;

import io.flinklake.read.ScanBatch;
import org.roaringbitmap.RoaringBitmap;

/**
 * Rows on their way from the fetching thread to the task's.
 *
 * @param revived for changed deletes, the positions of the rows that came back
 */
record StepRows(ScanBatch batch, RoaringBitmap revived) {}
