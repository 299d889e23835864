package io.flinklake.benchmark.retention;

import static java.util.stream.Collectors.joining;

import io.flinklake.benchmark.Contender;
import java.util.DoubleSummaryStatistics;
import java.util.List;

/** State against history as SVG: a panel for each shape, all on the same logarithmic axes. */
public final class StatePlot {
    private static final int COLUMNS = 5;
    private static final int LEFT = 58;
    private static final int TOP = 76;
    private static final int WIDTH = 140;
    private static final int HEIGHT = 150;
    private static final int COLUMN_PITCH = WIDTH + 28;
    private static final int ROW_PITCH = HEIGHT + 58;

    /** Mid tones are readable on light and dark pages. A media query would not see the theme of the embedding page. */
    public static final String GREY = "#7d8590";

    public static final String BLUE = "#2f81f7";
    public static final String ORANGE = "#d9730d";

    private final StringBuilder out = new StringBuilder();
    private final int lowestDecade;
    private final int highestDecade;

    private StatePlot(List<RetentionResult> results) {
        DoubleSummaryStatistics decades = results.stream()
                .flatMap(result -> result.bytes().values().stream())
                .mapToDouble(bytes -> Math.log10(bytes.doubleValue()))
                .summaryStatistics();
        this.lowestDecade = decades.getCount() == 0 ? 3 : (int) Math.floor(decades.getMin());
        this.highestDecade = Math.max(lowestDecade + 1, (int) Math.ceil(decades.getMax()));
    }

    static String svg(List<RetentionResult> results) {
        return new StatePlot(results).draw(results);
    }

    private String draw(List<RetentionResult> results) {
        int width = LEFT + Math.max(3, Math.min(COLUMNS, results.size())) * COLUMN_PITCH;
        int height = TOP + (results.size() + COLUMNS - 1) / COLUMNS * ROW_PITCH - 28;
        out.append("""
                <svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %1$d %2$d' role='img'
                     font-family='sans-serif' font-size='12' fill='%s'>
                <title>State against history</title>
                <text x='%d' y='18' font-size='14' font-weight='bold'>Savepoint size against the length of the history</text>
                """.formatted(width, height, GREY, LEFT));
        int x = LEFT;
        for (Contender contender : RetentionSuite.CONTENDERS) {
            out.append("<path d='M%d 36h28' stroke-width='2' %s/>\n".formatted(x, stroke(contender)));
            text(x + 34, 40, "start", contender.title());
            x += 90;
        }
        for (int i = 0; i < results.size(); i++) {
            out.append("<g transform='translate(%d %d)'>\n"
                    .formatted(LEFT + i % COLUMNS * COLUMN_PITCH, TOP + i / COLUMNS * ROW_PITCH));
            for (int decade = lowestDecade; decade <= highestDecade; decade++) {
                out.append("<path d='M0 %dh%d' stroke='%s' stroke-opacity='0.3'/>\n".formatted(y(decade), WIDTH, GREY));
                if (i % COLUMNS == 0) {
                    text(-8, y(decade) + 4, "end", label(decade));
                }
            }
            panel(results.get(i));
            out.append("</g>\n");
        }
        return out.append("</svg>\n").toString();
    }

    private void panel(RetentionResult result) {
        out.append("<text y='-10' font-weight='bold'>%s</text>\n"
                .formatted(result.shape().title()));
        RetentionResult.PLOTTED.forEach(history -> text(x(history), HEIGHT + 16, "middle", history + "x"));
        for (Contender contender : RetentionSuite.CONTENDERS) {
            List<Dot> dots = RetentionResult.PLOTTED.stream()
                    .flatMap(history ->
                            result
                                    .state(contender, history)
                                    .map(bytes -> new Dot(x(history), y(Math.log10(bytes))))
                                    .stream())
                    .toList();
            if (dots.isEmpty()) {
                text(WIDTH / 2, contender.isOurs() ? 32 : 16, "middle", contender.title() + ": no result");
                continue;
            }
            out.append("<polyline points='%s' fill='none' stroke-width='2' %s/>\n"
                    .formatted(
                            dots.stream().map(dot -> dot.x() + "," + dot.y()).collect(joining(" ")),
                            stroke(contender)));
            dots.forEach(dot -> out.append(
                    "<circle cx='%d' cy='%d' r='3' fill='%s'/>\n".formatted(dot.x(), dot.y(), colour(contender))));
        }
    }

    private record Dot(int x, int y) {}

    private void text(int x, int y, String anchor, String text) {
        out.append("<text x='%d' y='%d' text-anchor='%s'>%s</text>\n".formatted(x, y, anchor, text));
    }

    private static int x(int history) {
        return (int) Math.round(WIDTH * Math.log(history) / Math.log(RetentionResult.LONG));
    }

    private int y(double decade) {
        return (int) Math.round(HEIGHT * (highestDecade - decade) / (highestDecade - lowestDecade));
    }

    private static String label(int decade) {
        return "1" + "0".repeat(decade % 3) + " "
                + List.of("B", "kB", "MB", "GB", "TB").get(decade / 3);
    }

    private static String colour(Contender contender) {
        return contender.isOurs() ? BLUE : ORANGE;
    }

    private static String stroke(Contender contender) {
        return "stroke='%s'%s".formatted(colour(contender), contender.isOurs() ? "" : " stroke-dasharray='5 3'");
    }
}
