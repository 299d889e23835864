package io.flinklake.index;

import java.util.List;

/**
 * How a scan is to be read.
 *
 * @param names none for the data files alone
 * @param ranges of the keys that are looked up, for a plan to show
 * @param passedOver why each other index of the table is not used, as sentences
 */
public record IndexChoice(Use use, List<String> names, String ranges, List<String> passedOver) {
    public static final IndexChoice NONE = new IndexChoice(Use.NONE, List.of(), "", List.of());

    /** What the indexes give. */
    public enum Use {
        NONE,
        /** One index holds all the columns, and answers alone. */
        COVERING,
        /** They give positions, by which the data files are read. */
        BITMAP
    }
}
