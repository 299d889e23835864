package io.flinklake.planner.sql;

import io.flinklake.table.TableIndexes;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.internal.TableResultImpl;
import org.apache.flink.table.api.internal.TableResultInternal;
import org.apache.flink.table.api.internal.TableResultUtils;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.operations.Operation;
import org.apache.flink.table.operations.ShowOperation;
import org.apache.flink.table.operations.ddl.AlterTableOperation;
import org.apache.flink.table.types.DataType;

/** The operations that run index statements. */
final class IndexOperations {
    private IndexOperations() {}

    static Operation of(IndexStatement statement, ObjectIdentifier name, TableIndexes indexes) {

        if (statement instanceof IndexStatement.Create create) {
            return new Change(
                    name,
                    "CREATE INDEX " + create.name(),
                    () -> indexes.create(create.name(), create.key(), create.included(), create.ifNotExists()));
        } else if (statement instanceof IndexStatement.Drop drop) {
            return new Change(name, "DROP INDEX " + drop.name(), () -> indexes.drop(drop.name(), drop.ifExists()));
        } else if (statement instanceof IndexStatement.Refresh refresh) {
            return new Change(name, "ALTER INDEX " + refresh.name(), () -> indexes.refresh(refresh.name()));
        }
        return new Show(name, indexes);
    }

    /** Extends {@link AlterTableOperation}, so that the SQL client allows it in an initialization script. */
    private static final class Change extends AlterTableOperation {
        private final String summary;
        private final Runnable work;

        Change(ObjectIdentifier table, String summary, Runnable work) {
            super(table, false);
            this.summary = summary;
            this.work = work;
        }

        @Override
        public TableResultInternal execute(Context context) {
            work.run();
            return TableResultImpl.TABLE_RESULT_OK;
        }

        @Override
        public String asSummaryString() {
            return summary + " ON " + tableIdentifier.asSummaryString();
        }
    }

    private record Show(ObjectIdentifier table, TableIndexes indexes) implements ShowOperation {
        @Override
        public TableResultInternal execute(Context context) {
            DataType text = DataTypes.STRING();
            DataType count = DataTypes.BIGINT();
            return TableResultUtils.buildTableResult(
                    new String[] {"name", "key", "include", "segments", "covered_files", "total_files", "bytes"},
                    new DataType[] {text, text, text, count, count, count, count},
                    indexes.list().stream()
                            .map(index -> new Object[] {
                                index.name(),
                                index.key(),
                                index.included(),
                                index.segments(),
                                index.coveredFiles(),
                                index.files(),
                                index.bytes()
                            })
                            .toArray(Object[][]::new));
        }

        @Override
        public String asSummaryString() {
            return "SHOW INDEXES FROM " + table.asSummaryString();
        }
    }
}
