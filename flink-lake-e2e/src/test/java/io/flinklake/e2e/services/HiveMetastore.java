package io.flinklake.e2e.services;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.FileFormatProxy;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.IHMSHandler;
import org.apache.hadoop.hive.metastore.PartitionExpressionProxy;
import org.apache.hadoop.hive.metastore.TSetIpAddressProcessor;
import org.apache.hadoop.hive.metastore.api.FileMetadataExprType;
import org.apache.hadoop.hive.metastore.api.MetaException;
import org.apache.hadoop.hive.metastore.txn.TxnDbUtil;
import org.apache.hadoop.hive.ql.io.sarg.SearchArgument;
import org.apache.hadoop.hive.serde2.typeinfo.PrimitiveTypeInfo;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

/** Hive's own metastore, on Derby in memory. It listens on loopback until this JVM ends. */
public final class HiveMetastore {
    /** Makes the next change of a table fail after it has been stored. */
    public static final AtomicBoolean LOSE_A_REPLY = new AtomicBoolean();

    private static HiveMetaStore.HMSHandler handler;
    private static String uri;

    private HiveMetastore() {}

    /** Starts the metastore or empties it, and returns its address. */
    public static synchronized String fresh() throws Exception {
        if (uri == null) {
            start();
        }
        for (String database : handler.get_all_databases()) {
            if (!database.equals("default")) {
                handler.drop_database(database, false, true);
            }
        }
        return uri;
    }

    private static void start() throws Exception {
        String database = "jdbc:derby:memory:hive;create=true";
        System.setProperty("derby.stream.error.file", "target/derby.log");
        // Hive reads these anew for each connection to its database.
        Map.of(
                        "javax.jdo.option.ConnectionURL",
                        database,
                        "hive.metastore.schema.verification",
                        "false",
                        "datanucleus.schema.autoCreateAll",
                        "true",
                        "hive.metastore.try.direct.sql",
                        "false",
                        "hive.metastore.expression.proxy",
                        NoExpressions.class.getName(),
                        "hive.metastore.disallow.incompatible.col.type.changes",
                        "false",
                        "hive.metastore.warehouse.dir",
                        Path.of("target/hive").toUri().toString())
                .forEach(System::setProperty);
        HiveConf settings = new HiveConf();
        TxnDbUtil.prepDb(settings);
        handler = new HiveMetaStore.HMSHandler("test", settings, true);
        IHMSHandler lossy = (IHMSHandler) Proxy.newProxyInstance(
                IHMSHandler.class.getClassLoader(), new Class<?>[] {IHMSHandler.class}, (proxy, method, arguments) -> {
                    try {
                        Object reply = method.invoke(handler, arguments);
                        if (method.getName().startsWith("alter_table") && LOSE_A_REPLY.getAndSet(false)) {
                            throw new MetaException("The connection broke");
                        }
                        return reply;
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                });
        TServerSocket socket = new TServerSocket(new InetSocketAddress("127.0.0.1", 0));
        Thread server = new Thread(new TThreadPoolServer(
                new TThreadPoolServer.Args(socket).processor(new TSetIpAddressProcessor<>(lossy)))::serve);
        server.setDaemon(true);
        server.start();
        uri = "thrift://127.0.0.1:" + socket.getServerSocket().getLocalPort();
    }

    /** Hive's own class for partition filters is in its query engine. Iceberg's tables have no Hive partitions. */
    public static final class NoExpressions implements PartitionExpressionProxy {
        @Override
        public String convertExprToFilter(byte[] expression) {
            throw new UnsupportedOperationException();
        }

        @Override
        public boolean filterPartitionsByExpr(
                List<String> columns,
                List<PrimitiveTypeInfo> types,
                byte[] expression,
                String defaultName,
                List<String> names) {
            throw new UnsupportedOperationException();
        }

        @Override
        public FileMetadataExprType getMetadataType(String inputFormat) {
            throw new UnsupportedOperationException();
        }

        @Override
        public FileFormatProxy getFileFormatProxy(FileMetadataExprType type) {
            throw new UnsupportedOperationException();
        }

        @Override
        public SearchArgument createSarg(byte[] expression) {
            throw new UnsupportedOperationException();
        }
    }
}
