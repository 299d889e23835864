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

    private static final Map<String, Function<TableResolver, Procedure>> ALL = new TreeMap<>(Map.of(
            "compact", Compact::new,
            "expire_snapshots", ExpireSnapshots::new,
            "remove_orphan_files", RemoveOrphanFiles::new,
            "rollback", RollbackTo::new,
            "reset_waterline", ResetWaterline::new,
            "import_parquet", ImportParquet::new,
            "merge_into", MergeInto::new,
            "create_index", CreateIndex::new,
            "drop_index", DropIndex::new,
            "refresh_index", RefreshIndex::new));

    private Procedures() {}

    public static List<String> names() {
        return List.copyOf(ALL.keySet());
    }

    public static Optional<Procedure> find(String name, TableResolver tables) {
        return Optional.ofNullable(ALL.get(name.toLowerCase(Locale.ROOT))).map(procedure -> procedure.apply(tables));
    }
}
