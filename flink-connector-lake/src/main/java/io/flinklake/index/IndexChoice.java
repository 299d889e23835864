package io.flinklake.index;

import java.util.List;

/**
 * Which indexes a scan uses, and how.
 *
 * @param names the chosen indexes; empty if only the data files are read
 * @param ranges the key ranges that are looked up, as text for the query plan
 * @param passedOver one sentence for each other index of the table, saying why it is not used
 */
public record IndexChoice(Use use, List<String> names, String ranges, List<String> passedOver) {
    public static final IndexChoice NONE = new IndexChoice(Use.NONE, List.of(), "", List.of());

    /** How the chosen indexes are used. */
    public enum Use {
        NONE,
        /** One index holds all the needed columns, and is read instead of the data files. */
        COVERING,
        /** The indexes yield bitmaps of row positions, which select the rows to read from the data files. */
        BITMAP
    }
}
