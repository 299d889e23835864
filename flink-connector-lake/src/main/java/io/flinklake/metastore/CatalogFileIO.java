package io.flinklake.metastore;

import io.flinklake.io.FlinkFileIO;
import io.flinklake.io.RoutingFileIO;
import io.flinklake.metastore.unshaded.IcebergClasses;
import java.util.Map;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.aws.s3.S3FileIO;

/** Chooses the FileIO implementation for a catalog's tables. */
final class CatalogFileIO {
    /** The documented {@code io-impl} value that selects {@link FlinkFileIO}. It is not the class's real name. */
    private static final String FLINK_FILE_SYSTEMS = "io.flinklake.store.FlinkFileIO";

    private CatalogFileIO() {}

    /** The name of the FileIO class for a catalog with these properties, as it can be loaded here. */
    static String className(Map<String, String> properties) {
        String named = properties.get(CatalogProperties.FILE_IO_IMPL);
        if (named == null) {
            return RoutingFileIO.class.getName();
        }
        if (named.equals(FLINK_FILE_SYSTEMS)) {
            return FlinkFileIO.class.getName();
        }
        // RoutingFileIO replaces both: it needs no Hadoop, unlike ResolvingFileIO, and adds bounded range requests and
        // retries to S3FileIO.
        Class<?> type = named.endsWith(".iceberg.io.ResolvingFileIO")
                ? RoutingFileIO.class
                : IcebergClasses.find(CatalogProperties.FILE_IO_IMPL, named);
        return (type == S3FileIO.class ? RoutingFileIO.class : type).getName();
    }
}
