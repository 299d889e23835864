package io.flinklake.e2e.catalog;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicBoolean;
import org.sqlite.JDBC;

/** SQLite under {@code jdbc:lossy:}. On request, its connection breaks between an update and the reply. */
public final class LossyDriver extends JDBC {
    static final AtomicBoolean LOSE_A_REPLY = new AtomicBoolean();

    @Override
    public boolean acceptsURL(String url) {
        return url.startsWith("jdbc:lossy:");
    }

    @Override
    public Connection connect(String url, Properties properties) throws SQLException {
        return acceptsURL(url)
                ? lossy(Connection.class, super.connect(url.replace(":lossy:", ":sqlite:"), properties))
                : null;
    }

    private static <T> T lossy(Class<T> type, T real) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
                    Object reply;
                    try {
                        reply = method.invoke(real, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                    if (method.getName().equals("executeUpdate") && LOSE_A_REPLY.getAndSet(false)) {
                        throw new SQLException("the connection broke", "08006");
                    }
                    return reply instanceof PreparedStatement statement
                            ? lossy(PreparedStatement.class, statement)
                            : reply;
                }));
    }
}
