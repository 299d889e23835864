package io.flinklake.store;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.table.api.TableException;
import org.apache.flink.util.ExceptionUtils;

/** Tells secrets from other properties of a catalog, and keeps them out of text. It errs towards hiding. */
final class Secrets {
    private static final String HIDDEN = "******";
    private static final String WORDS = "passw|pwd|passphrase|secret|token|credential|key|auth|signature";
    private static final Pattern NAME = Pattern.compile("(?i)^header\\.|" + WORDS);

    /** A URI's parameter, or the user and password before its host. */
    private static final Pattern IN_URI = Pattern.compile(
            "(?i)(?:" + WORDS + ")[\\w.-]*=(\\{.*\\}|[^&;]+)" + "|//[^/:@]*:([^/]+)@|^jdbc:oracle:\\w+:[^/@]+/(.+)@");

    private Secrets() {}

    static boolean isSecret(String property) {
        return NAME.matcher(property).find();
    }

    /** A value without the secrets that it holds if it is a URI. */
    static String redact(String value) {
        StringBuilder shown = new StringBuilder();
        int copied = 0;
        for (Matcher match = IN_URI.matcher(value); isUri(value) && match.find(); ) {
            int group = secretGroup(match);
            shown.append(value, copied, match.start(group)).append(HIDDEN);
            copied = match.end(group);
        }
        return shown.append(value, copied, value.length()).toString();
    }

    static boolean tellsSecret(Throwable failure, Map<String, String> properties) {
        return valuesIn(properties).stream().anyMatch(ExceptionUtils.stringifyException(failure)::contains);
    }

    static RuntimeException failure(String lead, Throwable cause, Map<String, String> properties) {
        String reason = cause.toString();
        for (String secret : valuesIn(properties)) {
            reason = reason.replace(secret, HIDDEN);
        }
        return tellsSecret(cause, properties)
                ? new TableException(lead + ": " + reason)
                : new TableException(lead + ": " + reason, cause);
    }

    /** The longest first, as one may hold another. */
    private static List<String> valuesIn(Map<String, String> properties) {
        List<String> values = new ArrayList<>();
        properties.forEach((name, value) -> {
            if (isSecret(name)) {
                values.add(value);
                // The last part of 'client:secret' and of 'Bearer token' may come alone.
                values.add(value.substring(Math.max(value.indexOf(':'), value.indexOf(' ')) + 1));
            }
            for (Matcher match = IN_URI.matcher(value); isUri(value) && match.find(); ) {
                values.add(match.group(secretGroup(match)));
            }
        });
        values.removeIf(String::isEmpty);
        values.sort(Comparator.comparingInt(String::length).reversed());
        return values;
    }

    private static boolean isUri(String value) {
        return value.startsWith("jdbc:") || value.contains("://");
    }

    private static int secretGroup(Matcher match) {
        return match.group(1) != null ? 1 : match.group(2) != null ? 2 : 3;
    }
}
