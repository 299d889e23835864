package io.flinklake.scan.deletes;

import org.roaringbitmap.RoaringBitmap;

/**
 * How two sets of deletes differ for one data file.
 *
 * @param deleted the positions that only the later set deletes
 * @param revived the positions that only the earlier set deletes
 */
public record ChangedRows(RoaringBitmap deleted, RoaringBitmap revived) {
    public RoaringBitmap all() {
        return RoaringBitmap.or(deleted, revived);
    }
}
