package io.flinklake.parquet.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.parquet.format.ByteRange;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** The file is 256 MiB long, and each byte follows from its offset. */
class PrefetchTest {
    private static final int MIB = 1 << 20;

    private final List<ByteRange> requests = new CopyOnWriteArrayList<>();
    private final ScanCounts counts = new ScanCounts();
    private final Prefetch prefetch = new Prefetch(new RecentReads(new Remote(), counts), counts);
    private volatile CountDownLatch together = new CountDownLatch(0);
    private volatile boolean broken;

    @Test
    void neighboursShareARequestUnlessTheGapIsWide() throws IOException {
        long near = 100 + Prefetch.MAX_GAP;
        long far = near + 100 + Prefetch.MAX_GAP + 1;
        prefetch.announce(List.of(wanted(0, 100), wanted(near, 100), wanted(far, 100)), 1);
        for (long start : List.of(0L, near, far)) {
            check(start, 100);
        }

        assertThat(requests).containsExactlyInAnyOrder(new ByteRange(0, near + 100), new ByteRange(far, far + 100));
    }

    @Test
    void requestsOverlap() throws IOException {
        together = new CountDownLatch(3);
        prefetch.announce(List.of(wanted(0, 100), wanted(MIB, 100), wanted(2 * MIB, 100)), 3);

        check(0, 100);
    }

    @Test
    void aLargeRowGroupIsFetchedOnceAndWithinTheBound() throws IOException {
        int chunk = 40 * MIB;
        prefetch.announce(List.of(wanted(0, chunk), wanted(chunk, chunk), wanted(2L * chunk, chunk)), 3);
        assertThat(fetched()).isBetween(Prefetch.AHEAD_BYTES / 2L, (long) Prefetch.AHEAD_BYTES);
        for (long at = 0; at < chunk; at += MIB) {
            for (int column = 0; column < 3; column++) {
                check((long) column * chunk + at, MIB);
            }
            assertThat(fetched() - 3 * (at + MIB)).isLessThanOrEqualTo(Prefetch.AHEAD_BYTES);
        }

        assertThat(fetched()).isEqualTo(3L * chunk);
    }

    @Test
    void anyRangeCanBeReadWhateverWasAnnounced() throws IOException {
        Random random = new Random(1);
        for (int round = 0; round < 5; round++) {
            List<Prefetch.PlannedRead> ranges = new ArrayList<>();
            for (int i = 0; i < 100; i++) {
                ranges.add(wanted(random.nextInt(256 * MIB), random.nextInt(3 * MIB)));
            }
            prefetch.announce(ranges, 1 + random.nextInt(100));
            for (int i = 0; i < 200; i++) {
                int length = random.nextInt(random.nextBoolean() ? 100 : MIB);
                check(random.nextInt(256 * MIB - length), length);
            }
        }
    }

    @Test
    void aFailureReachesTheReader() {
        broken = true;
        prefetch.announce(List.of(wanted(0, 100)), 1);

        assertThatThrownBy(() -> check(0, 100)).isInstanceOf(IOException.class).hasMessage("broken");
    }

    private long fetched() {
        return counts.get(ScanCounts.Kind.BYTES_READ);
    }

    private void check(long offset, int length) throws IOException {
        byte[] found = new byte[length + 1];
        byte[] expected = new byte[length + 1];
        prefetch.read(offset, found, 1, length);
        fill(offset, expected, 1, length);
        assertThat(Arrays.mismatch(found, expected)).isEqualTo(-1);
    }

    private static Prefetch.PlannedRead wanted(long start, int length) {
        return new Prefetch.PlannedRead(new ByteRange(start, start + length), 0, 1_000_000);
    }

    private static void fill(long offset, byte[] into, int at, int length) {
        for (int i = 0; i < length; i++) {
            into[at + i] = (byte) (((int) offset + i) * 0x9e3779b1 >>> 24);
        }
    }

    private final class Remote implements ByteSource {
        @Override
        public String name() {
            return "remote";
        }

        @Override
        public long length() {
            return 256 * MIB;
        }

        @Override
        public void readFully(long offset, byte[] into, int at, int length) throws IOException {
            if (broken) {
                throw new IOException("broken");
            }
            assertThat(offset + length).isLessThanOrEqualTo(length());
            requests.add(new ByteRange(offset, offset + length));
            together.countDown();
            try {
                assertThat(together.await(30, TimeUnit.SECONDS)).isTrue();
            } catch (InterruptedException e) {
                throw new IOException(e);
            }
            fill(offset, into, at, length);
        }

        @Override
        public void close() {}
    }
}
