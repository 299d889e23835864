package io.flinklake.catalog;

import io.flinklake.catalog.definition.Functions;
import io.flinklake.metastore.Warehouse;
import java.util.List;
import org.apache.flink.table.catalog.AbstractCatalog;
import org.apache.flink.table.catalog.CatalogFunction;
import org.apache.flink.table.catalog.CatalogPartition;
import org.apache.flink.table.catalog.CatalogPartitionSpec;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.flink.table.catalog.exceptions.DatabaseNotExistException;
import org.apache.flink.table.catalog.exceptions.FunctionAlreadyExistException;
import org.apache.flink.table.catalog.exceptions.FunctionNotExistException;
import org.apache.flink.table.catalog.stats.CatalogColumnStatistics;
import org.apache.flink.table.catalog.stats.CatalogTableStatistics;
import org.apache.flink.table.expressions.Expression;

/**
 * The parts of Flink's catalog interface that concern no table's definition: functions, and the partitions and statistics that a
 * lake catalog does not store. The planner gets statistics from the table source instead.
 */
abstract class CatalogBase extends AbstractCatalog {
    CatalogBase(String name, String defaultDatabase) {
        super(name, defaultDatabase);
    }

    abstract Functions functions();

    /** Makes sure that a database is stored, as the default one need not be yet. */
    abstract void store(String database) throws DatabaseNotExistException;

    @Override
    public List<String> listFunctions(String database) {
        return Warehouse.isLegal(database) ? functions().names(database) : List.of();
    }

    @Override
    public CatalogFunction getFunction(ObjectPath path) throws FunctionNotExistException {
        return functions().find(path).orElseThrow(() -> new FunctionNotExistException(getName(), path));
    }

    @Override
    public boolean functionExists(ObjectPath path) {
        return functions().exists(path);
    }

    @Override
    public void createFunction(ObjectPath path, CatalogFunction function, boolean ignoreIfExists)
            throws FunctionAlreadyExistException, DatabaseNotExistException {
        store(path.getDatabaseName());
        if (!functions().create(path, function) && !ignoreIfExists) {
            throw new FunctionAlreadyExistException(getName(), path);
        }
    }

    @Override
    public void alterFunction(ObjectPath path, CatalogFunction function, boolean ignoreIfAbsent)
            throws FunctionNotExistException {
        if (functionExists(path)) {
            functions().replace(path, function);
        } else if (!ignoreIfAbsent) {
            throw new FunctionNotExistException(getName(), path);
        }
    }

    @Override
    public void dropFunction(ObjectPath path, boolean ignoreIfAbsent) throws FunctionNotExistException {
        if (functionExists(path)) {
            functions().drop(path);
        } else if (!ignoreIfAbsent) {
            throw new FunctionNotExistException(getName(), path);
        }
    }

    @Override
    public List<CatalogPartitionSpec> listPartitionsByFilter(ObjectPath table, List<Expression> filters) {
        throw noPartitions(table);
    }

    @Override
    public CatalogPartition getPartition(ObjectPath table, CatalogPartitionSpec spec) {
        throw noPartitions(table);
    }

    @Override
    public boolean partitionExists(ObjectPath table, CatalogPartitionSpec spec) {
        throw noPartitions(table);
    }

    @Override
    public void createPartition(
            ObjectPath table, CatalogPartitionSpec spec, CatalogPartition partition, boolean ignoreIfExists) {
        throw noPartitions(table);
    }

    @Override
    public void alterPartition(
            ObjectPath table, CatalogPartitionSpec spec, CatalogPartition partition, boolean ignoreIfAbsent) {
        throw noPartitions(table);
    }

    @Override
    public CatalogTableStatistics getTableStatistics(ObjectPath table) {
        return CatalogTableStatistics.UNKNOWN;
    }

    @Override
    public CatalogColumnStatistics getTableColumnStatistics(ObjectPath table) {
        return CatalogColumnStatistics.UNKNOWN;
    }

    @Override
    public CatalogTableStatistics getPartitionStatistics(ObjectPath table, CatalogPartitionSpec spec) {
        return CatalogTableStatistics.UNKNOWN;
    }

    @Override
    public CatalogColumnStatistics getPartitionColumnStatistics(ObjectPath table, CatalogPartitionSpec spec) {
        return CatalogColumnStatistics.UNKNOWN;
    }

    @Override
    public void alterTableStatistics(ObjectPath table, CatalogTableStatistics statistics, boolean ignoreIfAbsent) {
        throw noStatistics(table);
    }

    @Override
    public void alterTableColumnStatistics(
            ObjectPath table, CatalogColumnStatistics statistics, boolean ignoreIfAbsent) {
        throw noStatistics(table);
    }

    @Override
    public void alterPartitionStatistics(
            ObjectPath table, CatalogPartitionSpec spec, CatalogTableStatistics statistics, boolean ignoreIfAbsent) {
        throw noStatistics(table);
    }

    @Override
    public void alterPartitionColumnStatistics(
            ObjectPath table, CatalogPartitionSpec spec, CatalogColumnStatistics statistics, boolean ignoreIfAbsent) {
        throw noStatistics(table);
    }

    private static CatalogException noPartitions(ObjectPath table) {
        return new CatalogException(
                "Cannot add or change a partition of %s: its partitions follow from its rows. Use INSERT, or query `%s$partitions`."
                        .formatted(table, table.getObjectName()));
    }

    private static CatalogException noStatistics(ObjectPath table) {
        return new CatalogException(
                "Cannot store statistics of %s: the planner takes them from its metadata. It needs no ANALYZE."
                        .formatted(table));
    }
}
