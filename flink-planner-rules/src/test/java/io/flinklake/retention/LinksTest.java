package io.flinklake.retention;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class LinksTest {
    @Test
    void randomChangesKeepTheOrderAndTheCountsOfAList() {
        Random random = new Random(1);
        Links links = new Links();
        List<Long> pages = new ArrayList<>();
        List<Integer> sizes = new ArrayList<>();
        for (long step = 0; step < 3000; step++) {
            int place = random.nextInt(pages.size() + 1);
            int start = sizes.subList(0, place).stream().mapToInt(size -> size).sum();
            Links.Link link = links.holding(start);
            if (link == null) {
                assertThat(place).isEqualTo(pages.size());
            } else {
                assertThat(List.of(link.page, link.start(), link.size()))
                        .isEqualTo(List.of(pages.get(place), start, sizes.get(place)));
                assertThat(links.holding(start + link.size() - 1)).isSameAs(link);
            }
            if (link != null && random.nextInt(3) == 0) {
                link.resize(-sizes.remove(place));
                links.remove(link);
                pages.remove(place);
            } else {
                pages.add(place, step);
                sizes.add(place, 1 + random.nextInt(64));
                links.addBefore(link, step, new Entry(new byte[0], 0, step, 0, null, null), sizes.get(place));
            }
        }
        assertThat(links.copy().inOrder()).extracting(link -> link.page).isEqualTo(pages);
        assertThat(links.entries())
                .isEqualTo(sizes.stream().mapToInt(size -> size).sum());
    }
}
