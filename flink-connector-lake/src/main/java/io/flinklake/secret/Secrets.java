package io.flinklake.secret;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.flink.util.ExceptionUtils;
import org.apache.iceberg.CatalogProperties;

/** Keeps the secrets of a catalog or an object store out of text. Any property may hold one, unless it is known to be harmless. */
public final class Secrets {
    private static final String HIDDEN = "******";

    private static final Set<String> HARMLESS = Set.of(
            "catalog-type",
            CatalogProperties.CATALOG_IMPL,
            CatalogProperties.FILE_IO_IMPL,
            CatalogProperties.URI,
            CatalogProperties.WAREHOUSE_LOCATION,
            CatalogProperties.UNIQUE_TABLE_LOCATION,
            "prefix",
            "client.region",
            "s3.endpoint",
            "s3.path-style-access");

    /** Properties that a table's options leave out, but that an error may quote. */
    private static final Pattern QUOTABLE = Pattern.compile(
            "rest\\.(auth\\.type|sigv4-enabled|signing-(name|region))|client\\.(factory|assume-role\\.(arn|region))|(glue|sts)\\.endpoint|glue\\.id|hive-conf-dir|gcs\\.(no-auth|project-id|service\\.host)|adls\\.auth\\.shared-key\\.account\\.name");

    /** A token that a service quotes from a request. It may come from the environment, and so be in no property. */
    private static final Pattern QUOTED_TOKEN = Pattern.compile("(?i)(?:x-amz-security-token[:=]|[?&]sig=)([^\\s&']+)");

    /** Property names whose values are redacted from errors, however short they are. */
    private static final Pattern SECRET_NAME = Pattern.compile(
            "(?i)^header\\.|passw|pwd|passphrase|secret|token|credential|key|auth|sig|connection-string");

    /** Under any other name, a shorter value is not redacted: it is more likely to be an ordinary word of the error. */
    private static final int SHORTEST_SECRET = 8;

    private static final Pattern SCHEME = Pattern.compile("^(?:jdbc:)?[A-Za-z][\\w+.-]*:(?://)?");

    /** Captures a URI parameter's name, its value up to the next ampersand, and its value up to any semicolon. */
    private static final Pattern PARAMETER = Pattern.compile("([\\w.-]+)=(?=(([^&;]*)[^&]*))");

    /**
     * Captures a password that precedes the host, as in {@code //user:password@} or Oracle's {@code user/password@}.
     */
    private static final Pattern PASSWORD = Pattern.compile("//[^/:@]*:(.+)@|^jdbc:oracle:\\w+:[^/@]+/(.+)@");

    private Secrets() {}

    public static boolean isHarmless(String property) {
        return HARMLESS.contains(property);
    }

    /** Whether a property name suggests a secret. Other properties may hold secrets too. */
    public static boolean looksSecret(String name) {
        return SECRET_NAME.matcher(name).find();
    }

    /**
     * Hides all of a URI except its scheme, host and path, because drivers disagree about where a password ends. A
     * value that is not a URI is returned unchanged.
     */
    public static String redact(String value) {
        Matcher scheme = SCHEME.matcher(value);
        if (!isUri(value) || !scheme.find()) {
            return isUri(value) ? HIDDEN : value;
        }
        String rest = value.substring(scheme.end());
        int parameters = rest.split(value.startsWith("jdbc:") ? "[?;#=]" : "[?;#]", -1)[0].length();
        int user = rest.lastIndexOf('@');
        if (user > parameters) {
            return scheme.group() + HIDDEN;
        }
        return scheme.group()
                + (user < 0 ? "" : HIDDEN)
                + rest.substring(Math.max(0, user), parameters)
                + (parameters < rest.length() ? rest.charAt(parameters) + HIDDEN : "");
    }

    /**
     * Whether a text equals the value with any of its parts redacted. A compiled plan holds the text as the release
     * that wrote it redacted it, so the hidden parts may differ from today's.
     */
    public static boolean matchesRedacted(String shown, String value) {
        String pattern = Arrays.stream(shown.split(Pattern.quote(HIDDEN), -1))
                .map(Pattern::quote)
                .collect(Collectors.joining(".*"));
        return Pattern.compile(pattern, Pattern.DOTALL).matcher(value).matches();
    }

    public static boolean containsSecret(Throwable failure, Map<String, String> properties) {
        String text = ExceptionUtils.stringifyException(failure);
        return !hide(text, properties).equals(text);
    }

    /** Replaces every secret in the text of an error. */
    public static String hide(String text, Map<String, String> properties) {
        List<String> secrets = new ArrayList<>(QUOTED_TOKEN
                .matcher(text)
                .results()
                .map(token -> token.group(1))
                .toList());
        secrets.addAll(valuesIn(properties));
        String hidden = text;
        for (String secret : secrets) {
            // A very short one is hidden only as a whole word, or the text could no longer be read.
            hidden = secret.length() > 3
                    ? hidden.replace(secret, HIDDEN)
                    : hidden.replaceAll("(?<![A-Za-z0-9])" + Pattern.quote(secret) + "(?![A-Za-z0-9])", HIDDEN);
        }
        return hidden;
    }

    /** The secret values in the properties, longest first, as one may contain another. */
    private static List<String> valuesIn(Map<String, String> properties) {
        List<String> values = new ArrayList<>();
        properties.forEach((name, value) -> {
            if ((isHarmless(name) || QUOTABLE.matcher(name).matches())
                    && redact(value).equals(value)) {
                return;
            }
            if (!isHarmless(name)) {
                addIfSecret(name, value, values);
            }
            // An error may quote only the last part of 'client:secret' or 'Bearer token'.
            if (looksSecret(name)) {
                values.add(value.substring(Math.max(value.indexOf(':'), value.indexOf(' ')) + 1));
            }
            for (Matcher part = PARAMETER.matcher(value); part.find(); ) {
                addIfSecret(part.group(1), part.group(2), values);
                addIfSecret(part.group(1), part.group(3), values);
            }
            Matcher user = PASSWORD.matcher(value);
            if (user.find()) {
                values.add(user.group(user.group(1) != null ? 1 : 2));
            }
        });
        values.removeIf(String::isEmpty);
        values.sort(Comparator.comparingInt(String::length).reversed());
        return values;
    }

    private static void addIfSecret(String name, String value, List<String> values) {
        if (looksSecret(name) || value.length() >= SHORTEST_SECRET) {
            values.add(value);
        }
    }

    private static boolean isUri(String value) {
        return value.startsWith("jdbc:") || value.contains("://");
    }

    /** Whether a value has the form of a connection string: a URI with a user, or settings such as {@code password=...}. */
    public static boolean mayHoldSecret(String value) {
        return PASSWORD.matcher(value).find() || value.matches("(?s).*(\\w\\s*=|://[^/]*@).*");
    }
}
