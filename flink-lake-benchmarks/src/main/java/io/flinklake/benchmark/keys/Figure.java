package io.flinklake.benchmark.keys;

/** What is measured for each contender in each scenario. */
enum Figure {
    UPSERTS("Upserts/s", "%,.0f"),
    WARM_UPSERTS("Later half", "%,.0f"),
    VISIBLE("Visible, s", "%.2f"),
    RECOVERY("Recovery, s", "%.2f"),
    SCAN("Scan, s", "%.2f"),
    LOOKUPS("Lookups/s", "%,.0f"),
    WARM_LOOKUPS("Later half", "%,.0f"),
    FIRST_ROW("First row, s", "%.2f");

    final String title;
    final String format;

    Figure(String title, String format) {
        this.title = title;
        this.format = format;
    }

    boolean isRate() {
        return this == UPSERTS || this == WARM_UPSERTS || this == LOOKUPS || this == WARM_LOOKUPS;
    }
}
