package io.flinklake.io;

import io.flinklake.io.store.FolderEntry;
import io.flinklake.io.store.S3Store;
import io.flinklake.io.store.StoreAccess;
import java.math.BigInteger;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/** The {@code metadata} folder of a table that is found by its path. */
public record MetadataFolder(FileIO io, String table) {
    public static final String NAME = "metadata";

    private static final String SUFFIX = "(?:\\.gz)?\\.metadata\\.json(?:\\.gz)?";
    private static final Pattern NUMBERED = Pattern.compile("v(\\d+)" + SUFFIX);
    private static final Pattern CATALOG_NAMED =
            Pattern.compile("\\d+-\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12}" + SUFFIX);

    /**
     * One numbered metadata file.
     *
     * @param number some writers use a timestamp, with up to nanosecond resolution
     * @param listed what an object store's listing says of the file; null elsewhere
     */
    public record Version(
            BigInteger number, String location, @Nullable FolderEntry listed) {}

    public static boolean isMetadataFile(String name) {
        return name.endsWith(".metadata.json") || name.endsWith(".metadata.json.gz");
    }

    public String file(String name) {
        return table + "/" + NAME + "/" + name;
    }

    public List<String> names() {
        return Folders.names(io, table + "/" + NAME);
    }

    public boolean isInObjectStore() {
        return RoutingFileIO.accessTo(io, table) != null;
    }

    /**
     * The highest version, found by listing the folder. Counting up from {@code version-hint.text} would stop too early
     * if the hint is stale and a later version has been deleted.
     */
    public Optional<Version> newest() {
        return versions().stream().max(Comparator.comparing(Version::number));
    }

    /** All versions, unordered. */
    public List<Version> versions() {
        // Most names in a busy table's folder are those of manifests, and this test is cheaper than the patterns.
        Map<String, FolderEntry> listed = listedInStore();
        List<String> names = (isInObjectStore() ? listed.keySet() : names())
                .stream().filter(MetadataFolder::isMetadataFile).toList();
        // A catalog's metadata file rules out access by path: any numbered files predate the table's registration.
        names.stream()
                .filter(name -> CATALOG_NAMED.matcher(name).matches())
                .max(Comparator.naturalOrder())
                .ifPresent(this::refuseCatalogTable);
        return names.stream()
                .map(NUMBERED::matcher)
                .filter(Matcher::matches)
                .map(name -> new Version(new BigInteger(name.group(1)), file(name.group()), listed.get(name.group())))
                .toList();
    }

    /** The names under which a writer that counts up would publish the version after this one. */
    public Stream<String> filesAfter(Version version) {
        String next = "v" + version.number().add(BigInteger.ONE);
        return Stream.of(".metadata.json", ".gz.metadata.json", ".metadata.json.gz")
                .map(ending -> file(next + ending));
    }

    /**
     * On S3, it skips most manifests of a busy table, whose names start with a hexadecimal digit or "snap". A catalog's
     * metadata files start with zeros, and so come first.
     */
    private Map<String, FolderEntry> listedInStore() {
        String folder = table + "/" + NAME;
        StoreAccess access = RoutingFileIO.accessTo(io, folder);
        return access == null
                ? Map.of()
                : access
                        .call(
                                "list",
                                folder,
                                store -> store instanceof S3Store s3
                                        ? s3.firstEntriesAnd(folder, "v")
                                        : store.entries(folder))
                        .stream()
                        .collect(Collectors.toMap(FolderEntry::name, entry -> entry, (first, later) -> later));
    }

    private void refuseCatalogTable(String example) {
        throw new ValidationException(
                ("Cannot open %s by its path: it is an Iceberg table of a catalog, and only the catalog"
                                + " knows its current state. To read one fixed state, set 'path' to a metadata"
                                + " file, such as %s.")
                        .formatted(table, file(example)));
    }
}
