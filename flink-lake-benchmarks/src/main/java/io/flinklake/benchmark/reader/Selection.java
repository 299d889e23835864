package io.flinklake.benchmark.reader;

import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.roaringbitmap.RoaringBitmap;

/** Runs of rows at random places. */
record Selection(int runs, int length) {
    static final int BITMAPS = 5;

    /** Parses a name like {@code 5-runs-of-100}. */
    static Selection of(String name) {
        return new Selection(
                Integer.parseInt(name.substring(0, name.indexOf('-'))),
                Integer.parseInt(name.substring(name.lastIndexOf('-') + 1)));
    }

    /** Returns the same random bitmaps on every call. */
    List<RoaringBitmap> bitmaps(int rows) {
        Random random = new Random(31L * runs + length);
        return Stream.generate(() -> {
                    RoaringBitmap selected = new RoaringBitmap();
                    random.longs(runs, 0, rows - length + 1L).forEach(first -> selected.add(first, first + length));
                    return selected;
                })
                .limit(BITMAPS)
                .toList();
    }
}
