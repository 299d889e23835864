package example;

import io.flinklake.bootstrap.LakeEnvironment;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.catalog.CatalogDescriptor;

/** One streaming job that keeps totals in a lake table. Each argument is an option of the catalog, as NAME=VALUE. */
public final class Totals {
    public static void main(String[] arguments) {
        Map<String, String> catalog = new HashMap<>(Map.of("type", "lake"));
        for (String argument : arguments) {
            String[] option = argument.split("=", 2);
            catalog.put(option[0], option[1]);
        }

        TableEnvironment tables = LakeEnvironment.create(EnvironmentSettings.inStreamingMode());
        tables.createCatalog("lake", CatalogDescriptor.of("lake", Configuration.fromMap(catalog)));
        tables.executeSql("""
                CREATE TABLE IF NOT EXISTS lake.`default`.totals (shop INT PRIMARY KEY NOT ENFORCED, total BIGINT)""");
        tables.executeSql("""
                CREATE TEMPORARY TABLE sales (n INT) WITH (
                  'connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '100')""");
        tables.executeSql("INSERT INTO lake.`default`.totals SELECT MOD(n, 2), SUM(n) FROM sales GROUP BY MOD(n, 2)");
    }
}
