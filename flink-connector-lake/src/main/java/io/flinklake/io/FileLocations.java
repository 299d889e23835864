package io.flinklake.io;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.regex.Pattern;

/** Compares the locations of files, which engines spell in several ways. */
public final class FileLocations {
    private static final Pattern SCHEME = Pattern.compile("^[A-Za-z][A-Za-z0-9+.-]*:");

    private FileLocations() {}

    /**
     * A location without its scheme, since one store may have several, and with symbolic links resolved on a local
     * disk. The bucket or host is kept.
     */
    public static String canonical(String location) {
        String path = plain(location);
        try {
            return location.startsWith("file:") || location.startsWith("/") ? new File(path).getCanonicalPath() : path;
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot resolve " + location + ": " + e, e);
        }
    }

    /** Whether a location is a folder itself, or lies beneath it once links are resolved. */
    public static boolean isInside(String location, String folder) {
        return (canonical(location) + "/").startsWith(canonical(folder) + "/");
    }

    /**
     * Like {@link #isInside}, but compares only the text. It resolves no links, so it is false for any location that
     * has a ".." segment.
     */
    public static boolean isLiterallyInside(String location, String folder) {
        return (plain(location) + "/").startsWith(plain(folder) + "/") && !(location + "/").contains("/../");
    }

    public static String name(String location) {
        return location.substring(location.lastIndexOf('/') + 1);
    }

    /** A location without its scheme and without redundant slashes. */
    public static String plain(String location) {
        return SCHEME.matcher(location)
                .replaceFirst("")
                .replaceFirst("^///", "/")
                .replaceAll("(?<=[^/])/+", "/")
                .replaceFirst("(?<=.)/$", "");
    }
}
