package io.flinklake.e2e.install;

import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.delegation.Parser;
import org.apache.flink.table.delegation.ParserFactory;

/** Stands for the jar of the Hive dialect, and only shows that the planner has found it. */
public final class OtherDialect implements ParserFactory {
    static final String FOUND = "The planner asked for the other dialect's parser";

    @Override
    public Parser create(Context context) {
        throw new UnsupportedOperationException(FOUND);
    }

    @Override
    public String factoryIdentifier() {
        return "hive";
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of();
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of();
    }
}
