package io.flinklake.e2e.maintenance;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.GenericDeleteFilter;
import org.apache.iceberg.data.IdentityPartitionConverters;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetReaders;
import org.apache.iceberg.expressions.Evaluator;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.util.PartitionUtil;

/** Iceberg's Parquet reader, given the name mapping as engines give it. {@code IcebergGenerics} goes by position. */
final class MappedReader {
    private MappedReader() {}

    static List<Record> read(Table table, Expression filter) {
        List<Record> rows = new ArrayList<>();
        for (FileScanTask task : table.newScan().filter(filter).planFiles()) {
            GenericDeleteFilter deletes = new GenericDeleteFilter(table.io(), task, table.schema(), table.schema());
            Schema schema = deletes.requiredSchema();
            Map<Integer, ?> constants = PartitionUtil.constantsMap(task, IdentityPartitionConverters::convertConstant);
            Evaluator test = new Evaluator(schema.asStruct(), filter);
            InternalRecordWrapper wrapper = new InternalRecordWrapper(schema.asStruct());
            try (CloseableIterable<Record> stored = Parquet.read(table.io().newInputFile(task.file()))
                    .project(schema)
                    .filter(task.residual())
                    .withNameMapping(
                            NameMappingParser.fromJson(table.properties().get(TableProperties.DEFAULT_NAME_MAPPING)))
                    .createReaderFunc(type -> GenericParquetReaders.buildReader(schema, type, constants))
                    .build()) {
                CloseableIterable.filter(deletes.filter(stored), row -> test.eval(wrapper.wrap(row)))
                        .forEach(rows::add);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return rows;
    }
}
