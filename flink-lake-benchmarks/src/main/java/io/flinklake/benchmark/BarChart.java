package io.flinklake.benchmark;

import io.flinklake.benchmark.retention.StatePlot;
import java.util.List;

/** Seconds as SVG: a panel of bars for each case, each on a linear scale of its own. */
final class BarChart {
    private static final int LABELS = 330;
    private static final int LONGEST = 380;
    private static final int PITCH = 18;

    /** Bars are truncated at this multiple of the fastest Flink peer's time, so that short bars stay readable. */
    private static final int MOST_SPREAD = 3;

    private BarChart() {}

    static String svg(List<Timings> cases) {
        StringBuilder bars = new StringBuilder();
        int y = 0;
        for (Timings each : cases) {
            y += PITCH + 8;
            bars.append("<text x='%d' y='%d' font-weight='bold'>%s</text>\n".formatted(LABELS, y - 4, each.name()));
            double full = fullScale(each);
            for (Contender contender : each.seconds().keySet()) {
                double seconds = each.median(contender);
                int length = (int) Math.max(1, Math.round(LONGEST * Math.min(1, seconds / full)));
                bars.append("""
                        <text x='%d' y='%d' text-anchor='end'>%s</text>\
                        <rect x='%d' y='%d' width='%d' height='13' fill='%s'/>\
                        <text x='%d' y='%2$d'>%s%.2f s</text>
                        """.formatted(
                                LABELS - 8,
                                y + 13,
                                contender.title(),
                                LABELS,
                                y + 2,
                                length,
                                contender.isOurs()
                                        ? StatePlot.BLUE
                                        : contender.isFlinkPeer() ? StatePlot.ORANGE : StatePlot.GREY,
                                LABELS + length + 6,
                                seconds > full ? "… " : "",
                                seconds));
                y += PITCH;
            }
        }
        return """
                <svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %1$d %2$d' role='img'
                    font-family='sans-serif' font-size='12' fill='%s'>
                <title>Seconds for each engine; shorter is better</title>
                %s</svg>
                """.formatted(LABELS + LONGEST + 80, y + 6, StatePlot.GREY, bars);
    }

    private static double fullScale(Timings each) {
        double slowest =
                each.seconds().keySet().stream().mapToDouble(each::median).max().orElse(1);
        return each.seconds().keySet().stream()
                .filter(Contender::isFlinkPeer)
                .mapToDouble(peer -> MOST_SPREAD * each.median(peer))
                .reduce(slowest, Math::min);
    }
}
