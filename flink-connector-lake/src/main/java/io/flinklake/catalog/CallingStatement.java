package io.flinklake.catalog;

import java.util.function.Predicate;
import org.apache.flink.table.api.internal.TableEnvironmentImpl;
import org.apache.flink.table.operations.CreateTableASOperation;
import org.apache.flink.table.operations.ReplaceTableAsOperation;

/**
 * Detects from the call stack whether Flink is preparing a CREATE TABLE AS or a REPLACE TABLE. Flink drops and creates
 * the table through the same catalog calls as for DROP TABLE and CREATE TABLE, before it has even planned the query. In
 * a session without our parser, only the call stack tells the cases apart.
 */
enum CallingStatement {
    CREATE_TABLE_AS(CreateTableASOperation.class),
    REPLACE_TABLE(ReplaceTableAsOperation.class);

    private final Class<?> operation;

    CallingStatement(Class<?> operation) {
        this.operation = operation;
    }

    /** Whether the current thread is inside the method by which Flink turns this statement into an insert. */
    boolean isBeingPrepared() {
        return isOnStack(frame -> frame.getDeclaringClass() == TableEnvironmentImpl.class
                && frame.getMethodType().parameterList().contains(operation));
    }

    /** Whether this statement is looking up its target table, just after asking the catalog to create it. */
    boolean isLookingUpItsTable() {
        return isOnStack(frame -> frame.getDeclaringClass() == operation);
    }

    private static boolean isOnStack(Predicate<StackWalker.StackFrame> test) {
        return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
                .walk(frames -> frames.anyMatch(test));
    }
}
