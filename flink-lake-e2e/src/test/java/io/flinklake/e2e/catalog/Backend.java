package io.flinklake.e2e.catalog;

import io.flinklake.e2e.services.Aws;
import io.flinklake.e2e.services.HiveMetastore;
import io.flinklake.e2e.services.Services;
import io.flinklake.e2e.services.TableInBucket;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;
import org.apache.flink.util.IOUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.Table;
import org.apache.iceberg.aws.glue.GlueCatalog;
import org.apache.iceberg.aws.s3.S3FileIO;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.hadoop.HadoopCatalog;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.hive.HiveCatalog;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.ee10.servlet.FilterHolder;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.ee10.servlet.ServletHolder;
import org.eclipse.jetty.server.Server;

/** A catalog in a folder, as our options name it and as Iceberg's own classes see it. */
public final class Backend {
    public static final String SECRET = "hush-7f3a";

    public enum Type {
        FILESYSTEM,
        JDBC,
        REST,
        /** A class that was built for an unrelocated Iceberg. */
        STOCK,
        GLUE,
        HIVE,
        /** A file-system catalog in a bucket. */
        S3
    }

    /** The types that need no emulator, or with {@link Services#FLAG} those that do. */
    public static Set<Type> types() {
        return Boolean.getBoolean(Services.FLAG)
                ? EnumSet.range(Type.GLUE, Type.S3)
                : EnumSet.range(Type.FILESYSTEM, Type.STOCK);
    }

    public static final class StockCatalog extends JdbcCatalog {}

    public final Catalog iceberg;
    public final Map<String, String> options;
    /** Sees each request to the REST server first. */
    public volatile Filter restFilter = (request, response, chain) -> chain.doFilter(request, response);

    /** Null unless the type is GLUE or S3. */
    public final Aws aws;

    private Server server;
    private S3FileIO bucket;

    public Backend(Type type, Path folder) throws Exception {
        String warehouse = type == Type.S3
                ? "s3://lake/warehouse"
                : folder.resolve("warehouse").toString();
        String database = type == Type.HIVE
                ? HiveMetastore.fresh()
                : "jdbc:sqlite:" + folder.resolve("catalog.db") + "?busy_timeout=30000";
        aws = type == Type.GLUE || type == Type.S3 ? new Aws() : null;
        Map<String, String> theirs = aws == null ? new HashMap<>(Map.of("uri", database)) : aws.icebergOptions();
        if (type == Type.REST) {
            theirs.put("jdbc.schema-version", "V1");
        }
        theirs.putAll(Map.of("warehouse", warehouse, "io-impl", HadoopFileIO.class.getName()));
        if (type == Type.S3) {
            bucket = new S3FileIO();
            bucket.initialize(theirs);
        }
        Class<? extends Catalog> kind =
                switch (type) {
                    case FILESYSTEM -> HadoopCatalog.class;
                    case GLUE -> GlueCatalog.class;
                    case HIVE -> HiveCatalog.class;
                    default -> JdbcCatalog.class;
                };
        iceberg = type == Type.S3 ? null : CatalogUtil.loadCatalog(kind.getName(), "lake", theirs, new Configuration());
        options = aws == null ? new HashMap<>() : aws.options();
        options.putAll(
                switch (type) {
                    case FILESYSTEM -> Map.of("warehouse", warehouse);
                    case JDBC ->
                        Map.of("catalog-type", "jdbc", "uri", database + "&password=" + SECRET, "warehouse", warehouse);
                    case STOCK ->
                        Map.of("catalog-impl", StockCatalog.class.getName(), "uri", database, "warehouse", warehouse);
                    case REST -> Map.of("catalog-type", "rest", "uri", serve(), "token", SECRET);
                    case GLUE ->
                        Map.of("catalog-type", "glue", "warehouse", warehouse, "client.secret-access-key", SECRET);
                    case HIVE -> Map.of("catalog-type", "hive", "uri", database, "warehouse", warehouse);
                    case S3 ->
                        Map.of("catalog-type", "hadoop", "warehouse", warehouse, "client.secret-access-key", SECRET);
                });
    }

    /** Options as they stand in a WITH clause. */
    public static String sql(Map<String, String> options) {
        return options.entrySet().stream()
                .map(option -> "'%s' = '%s'"
                        .formatted(option.getKey(), option.getValue().replace("'", "''")))
                .collect(Collectors.joining(", "));
    }

    public Table table(String name) {
        return bucket != null
                ? TableInBucket.load(bucket, options.get("warehouse") + "/db/" + name)
                : iceberg.loadTable(TableIdentifier.of("db", name));
    }

    /** The locations of all objects in the bucket; none unless the type is S3. */
    public List<String> objects() {
        return bucket == null
                ? List.of()
                : StreamSupport.stream(bucket.listPrefix("s3://lake/").spliterator(), false)
                        .map(FileInfo::location)
                        .toList();
    }

    /** What Iceberg's reader finds, sorted. */
    public List<String> rows(String name) throws Exception {
        Table table = table(name);
        try (CloseableIterable<Record> rows = IcebergGenerics.read(table).build()) {
            return StreamSupport.stream(rows.spliterator(), false)
                    .map(row -> IntStream.range(0, table.schema().columns().size())
                            .mapToObj(i ->
                                    row.get(i) == null ? "NULL" : row.get(i).toString())
                            .collect(Collectors.joining("|")))
                    .sorted()
                    .toList();
        }
    }

    public void stop() throws Exception {
        if (server != null) {
            server.stop();
        }
        IOUtils.closeAll((AutoCloseable) iceberg, bucket, aws);
    }

    private String serve() throws Exception {
        ServletContextHandler handler = new ServletContextHandler();
        handler.addServlet(new ServletHolder(new RESTCatalogServlet(new RESTCatalogAdapter(iceberg))), "/*");
        Filter delegate = (request, response, chain) -> restFilter.doFilter(request, response, chain);
        handler.addFilter(new FilterHolder(delegate), "/*", EnumSet.of(DispatcherType.REQUEST));
        // A server may tell its clients which FileIO to use.
        HttpServlet config = new HttpServlet() {
            @Override
            protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
                response.getWriter()
                        .write(
                                "{\"defaults\": {\"view-endpoints-supported\": \"true\"}, \"overrides\": {\"io-impl\": \"org.apache.iceberg.aws.s3.S3FileIO\"}}");
            }
        };
        handler.addServlet(new ServletHolder(config), "/v1/config");
        server = new Server(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        server.setHandler(handler);
        server.start();
        return server.getURI().toString();
    }
}
