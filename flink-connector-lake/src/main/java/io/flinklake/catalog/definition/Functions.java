package io.flinklake.catalog.definition;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.flinklake.metastore.CatalogConfig;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.table.catalog.CatalogFunction;
import org.apache.flink.table.catalog.CatalogFunctionImpl;
import org.apache.flink.table.catalog.FunctionLanguage;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.functions.FunctionIdentifier;
import org.apache.flink.table.resource.ResourceType;
import org.apache.flink.table.resource.ResourceUri;
import org.apache.iceberg.util.JsonUtil;

/** A catalog's functions, each as a JSON object with its class, its language and its jars. */
public final class Functions {
    /** Flink tries every name in a query as a function's, so a listing serves this long. */
    private static final Duration LISTING_LIFE = Duration.ofSeconds(2);

    private final DefinitionFiles files;
    private final Cache<String, List<String>> listings = Caffeine.newBuilder()
            .executor(Runnable::run)
            .expireAfterWrite(LISTING_LIFE)
            .build();

    public Functions(CatalogConfig config) {
        this.files = new DefinitionFiles(config, "functions");
    }

    public List<String> names(String database) {
        return files.names(database).stream().sorted().toList();
    }

    public Optional<CatalogFunction> find(ObjectPath path) {
        boolean isListed = listings.get("", any -> files.databases()).contains(path.getDatabaseName())
                && listings.get(path.getDatabaseName(), files::names)
                        .contains(normalized(path).getObjectName());
        return isListed ? files.read(normalized(path)).map(Functions::parse) : Optional.empty();
    }

    public boolean exists(ObjectPath path) {
        listings.invalidateAll();
        return files.read(normalized(path)).isPresent();
    }

    /** Returns false if the name is taken. */
    public boolean create(ObjectPath path, CatalogFunction function) {
        boolean isCreated = files.create(normalized(path), format(path, function));
        listings.invalidateAll();
        return isCreated;
    }

    public void replace(ObjectPath path, CatalogFunction function) {
        files.replace(normalized(path), old -> format(path, function));
    }

    public void drop(ObjectPath path) {
        files.drop(normalized(path));
    }

    private static ObjectPath normalized(ObjectPath path) {
        return new ObjectPath(path.getDatabaseName(), FunctionIdentifier.normalizeName(path.getObjectName()));
    }

    private static CatalogFunction parse(String text) {
        return JsonUtil.parse(
                text,
                json -> new CatalogFunctionImpl(
                        JsonUtil.getString("class", json),
                        FunctionLanguage.valueOf(JsonUtil.getString("language", json)),
                        JsonUtil.getStringList("jars", json).stream()
                                .map(jar -> new ResourceUri(ResourceType.JAR, jar))
                                .toList(),
                        JsonUtil.getStringMap("options", json)));
    }

    private static String format(ObjectPath path, CatalogFunction function) {
        List<String> jars = function.getFunctionResources().stream()
                .map(ResourceUri::getUri)
                .toList();
        jars.forEach(jar -> StoredSecrets.checkOptions(path, Map.of("USING JAR", jar)));
        StoredSecrets.checkOptions(path, function.getOptions());
        return JsonUtil.generate(
                json -> {
                    json.writeStartObject();
                    json.writeStringField("class", function.getClassName());
                    json.writeStringField(
                            "language", function.getFunctionLanguage().name());
                    JsonUtil.writeStringArray("jars", jars, json);
                    JsonUtil.writeStringMap("options", function.getOptions(), json);
                    json.writeEndObject();
                },
                true);
    }
}
