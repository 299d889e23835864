package io.flinklake.e2e.longrun;

/** One measurement of a soak run. The commit time is the slower sink's median since the sample before. */
record SoakSample(long checkpoints, double diskMegabytes, long liveFiles, double heapMegabytes, long commitMillis) {}
