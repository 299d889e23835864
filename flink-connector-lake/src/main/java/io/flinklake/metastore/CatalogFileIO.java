package io.flinklake.metastore;

import io.flinklake.io.FlinkFileIO;
import io.flinklake.io.RoutingFileIO;
import io.flinklake.metastore.unshaded.IcebergClasses;
import java.util.Map;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.aws.s3.S3FileIO;

/** Chooses how the files of a catalog's tables are reached. */
final class CatalogFileIO {
    /** The value of {@code io-impl} that the manual gives for {@link FlinkFileIO}. */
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
        // Ours does the job of ResolvingFileIO without Hadoop, and adds closed ranges and retries to S3FileIO.
        Class<?> type = named.endsWith(".iceberg.io.ResolvingFileIO")
                ? RoutingFileIO.class
                : IcebergClasses.find(CatalogProperties.FILE_IO_IMPL, named);
        return (type == S3FileIO.class ? RoutingFileIO.class : type).getName();
    }
}
