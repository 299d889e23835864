package io.flinklake.scan.deletes;

import org.roaringbitmap.RoaringBitmap;

/** The positions of a data file that one set of deletes removes and another does not. */
public record ChangedRows(RoaringBitmap deleted, RoaringBitmap revived) {
    public RoaringBitmap all() {
        return RoaringBitmap.or(deleted, revived);
    }
}
