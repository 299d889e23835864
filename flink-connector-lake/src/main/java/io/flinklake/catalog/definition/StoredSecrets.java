package io.flinklake.catalog.definition;

import java.util.Map;
import java.util.regex.Pattern;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.ObjectPath;

/** Refuses definitions that hold a secret, which every user of the catalog could read. */
public final class StoredSecrets {
    private static final Pattern SECRET_NAME = Pattern.compile(
            "(?i)passw|pwd|passphrase|secret|token$|credentials?$|connection-string|jaas|user[.-]?info|authorization|auth[._-]?params|(^|[._-])(pass|auth|pw)$|(api|access|account|private|keystore|shared)[._-]?key$");
    private static final Pattern SECRET_VALUE = Pattern.compile(
            "(?i)(passw\\w*|pwd|secret\\w*|token|sig|key)\\s*=|://[^/@\\s:]*:(?!\\d+[/,;])\\S*@|^jdbc:oracle:\\w+:[^/@]+/.+@|PRIVATE KEY");
    private static final Pattern OPTIONS_HINT = Pattern.compile("(?is)/\\*\\+.*?\\*/");
    private static final Pattern OPTION = Pattern.compile("'([^']*)'\\s*=\\s*'([^']*)'");

    private StoredSecrets() {}

    static void checkOptions(ObjectPath path, Map<String, String> options) {
        options.forEach((name, value) -> check(path, name, value));
    }

    /** Checks the options in a query's hints. */
    public static void checkQuery(ObjectPath path, String query) {
        OPTIONS_HINT
                .matcher(query)
                .results()
                .flatMap(hint -> OPTION.matcher(hint.group()).results())
                .forEach(option -> check(path, option.group(1), option.group(2)));
    }

    private static void check(ObjectPath path, String name, String value) {
        if (SECRET_NAME.matcher(name).find() || SECRET_VALUE.matcher(value).find()) {
            throw new ValidationException(
                    "Cannot keep %s in the catalog: its option '%s' looks like a secret, which would be stored in the clear. Leave it out, and add it in each session with CREATE TEMPORARY TABLE ... LIKE, or as a hint."
                            .formatted(path, name));
        }
    }
}
