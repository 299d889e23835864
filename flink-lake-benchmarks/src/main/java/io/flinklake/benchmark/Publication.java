package io.flinklake.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Puts results into a page, between the comments {@code <!-- results: NAME -->} and {@code <!-- end -->}. */
public record Publication(Path page) {
    /** Saves a suite's chart in the work folder. Publishing copies it from there to the page's folder. */
    public static void addChart(Options options, String suite, String svg) throws IOException {
        Files.createDirectories(chart(options, suite).getParent());
        Files.writeString(chart(options, suite), svg);
    }

    /** Checks that the page has a place for the named results, so that a mistake shows before the measurements. */
    void check(String name) throws IOException {
        place(name, Files.readString(page));
    }

    void put(String name, String markdown, Options options) throws IOException {
        String text = Files.readString(page);
        Matcher place = place(name, text);
        // The page has headings of its own.
        String body = markdown.replaceAll("(?m)^## (?:" + name + ", )?(.*)$", "*$1*");
        Files.writeString(
                page, text.substring(0, place.start(1)) + body.strip() + "\n\n" + text.substring(place.end(1)));
        String shown = "charts/" + name + ".svg";
        if (text.contains(shown) && Files.exists(chart(options, name))) {
            Files.createDirectories(page.resolveSibling("charts"));
            Files.copy(chart(options, name), page.resolveSibling(shown), StandardCopyOption.REPLACE_EXISTING);
        }
    }

    private Matcher place(String name, String text) {
        Matcher place = Pattern.compile("(?s)<!-- results: " + name + " -->\n\n(.*?)<!-- end -->")
                .matcher(text);
        if (!place.find()) {
            throw new IllegalArgumentException(
                    "Invalid --publish %s: it has no comment <!-- results: %s -->".formatted(page, name));
        }
        return place;
    }

    private static Path chart(Options options, String suite) {
        return options.work().resolve("charts").resolve(suite + ".svg");
    }
}
