package io.flinklake.metastore;

import io.flinklake.secret.Secrets;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.ServiceLoader;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.jdbc.JdbcClientPool;
import org.apache.iceberg.util.PropertyUtil;

/**
 * A JDBC connection pool that replaces Iceberg's, for two reasons. Iceberg's pool puts the URI, with any password, into
 * its errors. It also uses {@code DriverManager}, which knows only the drivers that were visible at its first use.
 */
final class JdbcConnections extends JdbcClientPool {
    private final CatalogConfig config;
    private final String uri;
    private final Driver driver;

    JdbcConnections(CatalogConfig config, String uri, ClassLoader caller) {
        super(Secrets.redact(uri), config.properties());
        this.config = config;
        this.uri = uri;
        this.driver = driver(uri, caller);
    }

    @Override
    protected Connection newClient() {
        Map<String, String> given = PropertyUtil.propertiesWithPrefix(config.properties(), JdbcCatalog.PROPERTY_PREFIX);
        Properties properties = new Properties();
        given.forEach(properties::setProperty);
        try {
            return driver.connect(uri, properties);
        } catch (SQLException e) {
            throw config.failure("connect to " + Secrets.redact(uri), e);
        }
    }

    private Driver driver(String uri, ClassLoader caller) {
        try {
            for (ClassLoader loader : List.of(JdbcConnections.class.getClassLoader(), caller)) {
                for (Driver candidate : ServiceLoader.load(Driver.class, loader)) {
                    if (candidate.acceptsURL(uri)) {
                        return candidate;
                    }
                }
            }
        } catch (SQLException e) {
            throw config.failure("find a JDBC driver", e);
        }
        throw new ValidationException("Cannot find a JDBC driver for '%s'. Put its jar into Flink's lib folder."
                .formatted(Secrets.redact(uri)));
    }
}
