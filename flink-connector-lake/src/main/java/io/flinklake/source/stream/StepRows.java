package io.flinklake.source.stream;

import io.flinklake.source.LakeSplit;
import io.flinklake.vector.Batch;
import io.flinklake.vector.Vector;
import java.util.List;
import org.roaringbitmap.RoaringBitmap;

/**
 * Rows on their way from the fetching thread to the task's.
 *
 * @param revived for changed deletes, the positions of the rows that came back
 * @param rest what is left of their split
 */
record StepRows(Batch batch, List<Vector> columns, RoaringBitmap revived, LakeSplit rest) {}
