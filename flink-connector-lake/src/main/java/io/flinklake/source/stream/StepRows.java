package io.flinklake.source.stream;

import io.flinklake.read.ScanBatch;
import org.roaringbitmap.RoaringBitmap;

/**
 * A batch of rows on its way from the fetcher thread to the task thread.
 *
 * @param revived if the file's deletes changed, the positions of the rows that are no longer deleted
 */
record StepRows(ScanBatch batch, RoaringBitmap revived) {}
