package io.flinklake.catalog;

import java.util.List;
import org.apache.flink.table.catalog.AbstractCatalog;
import org.apache.flink.table.catalog.CatalogFunction;
import org.apache.flink.table.catalog.CatalogPartition;
import org.apache.flink.table.catalog.CatalogPartitionSpec;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.flink.table.catalog.exceptions.FunctionNotExistException;
import org.apache.flink.table.catalog.stats.CatalogColumnStatistics;
import org.apache.flink.table.catalog.stats.CatalogTableStatistics;
import org.apache.flink.table.expressions.Expression;

/**
 * Stubs out the parts of Flink's catalog interface that a lake catalog does not store: views, functions, partitions and
 * statistics. The planner gets statistics from the table source instead.
 */
abstract class TablesOnlyCatalog extends AbstractCatalog {
    TablesOnlyCatalog(String name, String defaultDatabase) {
        super(name, defaultDatabase);
    }

    @Override
    public List<String> listViews(String database) {
        return List.of();
    }

    @Override
    public List<String> listMaterializedTables(String database) {
        return List.of();
    }

    @Override
    public List<String> listFunctions(String database) {
        return List.of();
    }

    @Override
    public CatalogFunction getFunction(ObjectPath function) throws FunctionNotExistException {
        throw new FunctionNotExistException(getName(), function);
    }

    @Override
    public boolean functionExists(ObjectPath function) {
        return false;
    }

    @Override
    public void createFunction(ObjectPath path, CatalogFunction function, boolean ignoreIfExists) {
        throw noFunctions();
    }

    @Override
    public void alterFunction(ObjectPath path, CatalogFunction function, boolean ignoreIfAbsent) {
        throw noFunctions();
    }

    @Override
    public void dropFunction(ObjectPath path, boolean ignoreIfAbsent) {
        if (!ignoreIfAbsent) {
            throw noFunctions();
        }
    }

    @Override
    public List<CatalogPartitionSpec> listPartitions(ObjectPath table) {
        throw noPartitions(table);
    }

    @Override
    public List<CatalogPartitionSpec> listPartitions(ObjectPath table, CatalogPartitionSpec spec) {
        throw noPartitions(table);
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
    public void dropPartition(ObjectPath table, CatalogPartitionSpec spec, boolean ignoreIfAbsent) {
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

    private CatalogException noFunctions() {
        return new CatalogException(
                "Cannot keep a function in catalog '%s'. Use a TEMPORARY function.".formatted(getName()));
    }

    private static CatalogException noPartitions(ObjectPath table) {
        return new CatalogException(
                "Cannot list or change the partitions of %s: they follow from its rows. Query `%s$partitions`, or use DELETE."
                        .formatted(table, table.getObjectName()));
    }

    private static CatalogException noStatistics(ObjectPath table) {
        return new CatalogException(
                "Cannot store statistics of %s: the planner takes them from its metadata. It needs no ANALYZE."
                        .formatted(table));
    }
}
