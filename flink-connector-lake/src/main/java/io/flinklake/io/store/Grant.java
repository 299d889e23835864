package io.flinklake.io.store;

import io.flinklake.io.aws.AwsClients;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.aws.s3.S3FileIOProperties;
import org.apache.iceberg.io.StorageCredential;
import org.apache.iceberg.rest.RESTCatalogProperties;

/** The options for object stores, with the credentials that a REST catalog has vended for some locations. */
public record Grant(Map<String, String> options, List<StorageCredential> credentials) implements Serializable {
    private static final Pattern EXPIRY = Pattern.compile(
            "s3\\.session-token-expires-at-ms|gcs\\.oauth2\\.token-expires-at|adls\\.sas-token-expires-at-ms\\..*");

    public Grant {
        options = new HashMap<>(options);
        credentials = new ArrayList<>(credentials);
        // It names the table, and would keep a catalog's tables from sharing one client.
        if (!Boolean.parseBoolean(options.get(S3FileIOProperties.REMOTE_SIGNING_ENABLED))) {
            options.remove(RESTCatalogProperties.REMOTE_SIGNING_ENDPOINT);
        }
    }

    /** The options for a location. Among the credentials, the longest matching prefix wins. */
    Map<String, String> optionsFor(String location) {
        StorageCredential vended = credentials.stream()
                .filter(credential -> usualScheme(location).startsWith(usualScheme(credential.prefix())))
                .max(Comparator.comparingInt(credential -> credential.prefix().length()))
                .orElse(null);
        if (vended == null) {
            return options;
        }
        Map<String, String> all = AwsClients.withoutRole(options);
        all.putAll(vended.config());
        return all;
    }

    /** When the first credential expires, in epoch milliseconds. It is empty if the client renews them itself. */
    OptionalLong expiry() {
        List<Map.Entry<String, String>> all = Stream.concat(
                        Stream.of(options), credentials.stream().map(StorageCredential::config))
                .flatMap(config -> config.entrySet().stream())
                .toList();
        return all.stream().anyMatch(option -> option.getKey().endsWith(".refresh-credentials-endpoint"))
                        && all.stream()
                                .noneMatch(option -> option.getKey().endsWith(".refresh-credentials-enabled")
                                        && option.getValue().equalsIgnoreCase("false"))
                ? OptionalLong.empty()
                : all.stream()
                        .filter(option -> EXPIRY.matcher(option.getKey()).matches())
                        .mapToLong(option -> Long.parseLong(option.getValue()))
                        .min();
    }

    @Override
    public String toString() {
        return "Grant";
    }

    private static String usualScheme(String location) {
        return location.replaceFirst("^s3[an]:", "s3:");
    }
}
