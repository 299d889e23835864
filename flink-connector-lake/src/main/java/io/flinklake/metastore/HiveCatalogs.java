package io.flinklake.metastore;

import java.io.File;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.api.ValidationException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.hive.HiveCatalog;
import org.apache.iceberg.util.PropertyUtil;

/** Creates Iceberg's Hive catalog. Only this class refers to Hadoop, which need not be on the class path. */
final class HiveCatalogs {
    static final String HIVE_FOLDER = "hive-conf-dir";
    private static final String HADOOP_FOLDER = "hadoop-conf-dir";

    private HiveCatalogs() {}

    static Catalog create(Map<String, String> properties) {
        Configuration settings = new Configuration();
        settings.setClassLoader(HiveCatalogs.class.getClassLoader());
        for (String option : List.of(HADOOP_FOLDER, HIVE_FOLDER)) {
            if (properties.containsKey(option)) {
                File file = new File(
                        properties.get(option), option.equals(HIVE_FOLDER) ? "hive-site.xml" : "core-site.xml");
                if (!file.isFile()) {
                    throw new ValidationException(
                            "Invalid option '%s': there is no file %s. Every machine of the cluster needs it."
                                    .formatted(option, file));
                }
                settings.addResource(new Path(file.toURI()));
            }
        }
        PropertyUtil.propertiesWithPrefix(properties, "hadoop.").forEach(settings::set);
        // Without an address, Hive would start a metastore of its own in the working directory.
        if (!properties.containsKey(CatalogProperties.URI)
                && settings.get("hive.metastore.uris", "").isBlank()) {
            throw new ValidationException(
                    "Invalid options: no Hive metastore is named. Set 'uri', or hive.metastore.uris in hive-site.xml.");
        }
        HiveCatalog catalog = new HiveCatalog();
        catalog.setConf(settings);
        return catalog;
    }
}
