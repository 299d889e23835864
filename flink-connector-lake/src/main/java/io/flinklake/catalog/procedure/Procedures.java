package io.flinklake.catalog.procedure;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.flink.table.procedures.Procedure;

/** The procedures of a catalog's database {@code sys}. */
public final class Procedures {
    public static final String DATABASE = "sys";

    private static final Map<String, Function<TableResolver, Procedure>> ALL =
            new TreeMap<>(Map.<String, Function<TableResolver, Procedure>>ofEntries(
                    Map.entry("compact", Compact::new),
                    Map.entry("expire_snapshots", ExpireSnapshots::new),
                    Map.entry("expire_rows", ExpireRows::new),
                    Map.entry("erase", Erase::new),
                    Map.entry("drop_consumer", DropConsumer::new),
                    Map.entry("remove_orphan_files", RemoveOrphanFiles::new),
                    Map.entry("rollback", RollbackTo::new),
                    Map.entry("create_tag", RefProcedures.CreateTag::new),
                    Map.entry("drop_tag", RefProcedures.DropTag::new),
                    Map.entry("create_branch", RefProcedures.CreateBranch::new),
                    Map.entry("drop_branch", RefProcedures.DropBranch::new),
                    Map.entry("fast_forward", RefProcedures.FastForward::new),
                    Map.entry("reset_waterline", ResetWaterline::new),
                    Map.entry("import_parquet", ImportParquet::new),
                    Map.entry("merge_into", MergeInto::new),
                    Map.entry("create_index", CreateIndex::new),
                    Map.entry("drop_index", DropIndex::new),
                    Map.entry("refresh_index", RefreshIndex::new)));

    private Procedures() {}

    public static List<String> names() {
        return List.copyOf(ALL.keySet());
    }

    public static Optional<Procedure> find(String name, TableResolver tables) {
        return Optional.ofNullable(ALL.get(name.toLowerCase(Locale.ROOT))).map(procedure -> procedure.apply(tables));
    }
}
