package io.flinklake.store;

import java.util.Map;
import org.apache.iceberg.CatalogProperties;

/** Chooses how the files of a catalog's tables are reached. */
final class CatalogFileIO {
    private CatalogFileIO() {}

    /** The name of the FileIO class for a catalog with these properties, as it can be loaded here. */
    static String className(Map<String, String> properties) {
        String named = properties.get(CatalogProperties.FILE_IO_IMPL);
        return named == null
                ? FlinkFileIO.class.getName()
                : IcebergClasses.find(CatalogProperties.FILE_IO_IMPL, named).getName();
    }
}
