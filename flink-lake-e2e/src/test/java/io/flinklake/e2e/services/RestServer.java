package io.flinklake.e2e.services;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.flinklake.e2e.services.Relay.Reply;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.apache.iceberg.util.JsonUtil;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.ee10.servlet.ServletHolder;
import org.eclipse.jetty.http.UriCompliance;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.util.component.LifeCycle;

/** Iceberg's REST server over a JDBC catalog, behind a relay with which a test makes it behave like some service. */
final class RestServer implements AutoCloseable {
    final JdbcCatalog catalog = new JdbcCatalog();
    final Relay relay;
    private final Server server = new Server(new InetSocketAddress("127.0.0.1", 0));

    RestServer(Path folder, Map<String, String> options) throws Exception {
        Map<String, String> all = new HashMap<>(Map.of(
                "uri",
                "jdbc:sqlite:" + folder.resolve("catalog.db") + "?busy_timeout=30000",
                "warehouse",
                folder.toString()));
        all.putAll(options);
        catalog.setConf(new Configuration());
        catalog.initialize("lake", all);
        ServletContextHandler handler = new ServletContextHandler();
        handler.addServlet(new ServletHolder(new RESTCatalogServlet(new RESTCatalogAdapter(catalog))), "/*");
        // Nested namespaces are separated by a control character.
        handler.getServletHandler().setDecodeAmbiguousURIs(true);
        server.getConnectors()[0]
                .getConnectionFactory(HttpConnectionFactory.class)
                .getHttpConfiguration()
                .setUriCompliance(UriCompliance.UNSAFE);
        server.setHandler(handler);
        server.start();
        relay = new Relay(server.getURI().getPort());
    }

    static Reply edited(Reply reply, Consumer<ObjectNode> edit) throws IOException {
        return reply.status() != 200 || reply.body().length == 0
                ? reply
                : new Reply(200, Map.of(), edited(reply.text(), edit).getBytes(StandardCharsets.UTF_8));
    }

    static String edited(String json, Consumer<ObjectNode> edit) throws IOException {
        ObjectNode tree = (ObjectNode) JsonUtil.mapper().readTree(json);
        edit.accept(tree);
        return tree.toString();
    }

    static Reply error(int status, String message) {
        return Reply.of(
                status,
                "{\"error\": {\"code\": %s, \"type\": \"Refusal\", \"message\": \"%s\"}}".formatted(status, message));
    }

    @Override
    public void close() throws IOException {
        relay.close();
        LifeCycle.stop(server);
        catalog.close();
    }
}
