package io.flinklake.e2e.foreign;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.IcebergTable;
import io.flinklake.e2e.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.apache.iceberg.Table;

/** The changes that flink-lake makes to table {@code t}. Each returns false if it does not apply to the table as it is. */
record OurTurns(Sql sql, Model model, IcebergTable stored) {
    boolean insert() {
        List<Model.Entry> rows = model.newRows();
        sql.run("INSERT INTO t VALUES " + values(rows));
        model.put(rows);
        return true;
    }

    boolean delete() {
        if (model.rows.isEmpty()) {
            return false;
        }
        Model.Entry victim = model.pick(model.rows.values());
        Model.Extra extra = model.extras.isEmpty() || model.random.nextBoolean() ? null : model.pick(model.extras);
        if (extra == null) {
            sql.run("DELETE FROM t WHERE id BETWEEN %s AND %s", victim.id(), victim.id() + 8);
            model.rows.keySet().removeIf(id -> id >= victim.id() && id <= victim.id() + 8);
        } else {
            Object value = Model.value(victim, extra);
            sql.run("DELETE FROM t WHERE `%s` %s", extra.name, value == null ? "IS NULL" : "= " + Model.literal(value));
            model.rows.values().removeIf(row -> Objects.deepEquals(Model.value(row, extra), value));
        }
        return true;
    }

    boolean update() {
        if (model.rows.isEmpty()) {
            return false;
        }
        Model.Entry old = model.pick(model.rows.values());
        Model.Entry next = new Model.Entry(old.id(), model.version(old.id()).v(), old.extras());
        sql.run("UPDATE t SET v = '%s' WHERE id = %s", next.v(), next.id());
        model.put(List.of(next));
        return true;
    }

    boolean merge() {
        List<Model.Entry> rows = new ArrayList<>(model.newRows());
        if (!model.rows.isEmpty()) {
            rows.add(model.version(model.pick(model.rows.keySet())));
        }
        String columns =
                model.extras.stream().map(extra -> ", `" + extra.name + "`").collect(Collectors.joining());
        sql.run(
                "MERGE INTO t USING (VALUES %s) AS s (id, v%s) ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
                values(rows), columns);
        model.put(rows);
        return true;
    }

    boolean addColumn() {
        if (model.extras.size() >= 4) {
            return false;
        }
        Model.Extra extra = model.newExtra();

        sql.run("ALTER TABLE t ADD `%s` %s", extra.name, extra.sqlType());
        model.extras.add(extra);
        return true;
    }

    boolean dropColumn() {
        List<Model.Extra> unused =
                model.extras.stream().filter(extra -> !isUsed(extra)).toList();
        if (unused.isEmpty()) {
            return false;
        }
        Model.Extra extra = model.pick(unused);
        sql.run("ALTER TABLE t DROP `%s`", extra.name);
        return model.extras.remove(extra);
    }

    boolean changePartitioning() {
        sql.run(
                "ALTER TABLE t SET ('partitioning' = '%s')",
                model.pick(List.of("", "bucket(2, id)", "truncate(100, id)")));
        return true;
    }

    boolean compact() {
        sql.rows("CALL sys.compact('db.t')");
        Table table = stored.table();
        assertThat(stored.files())
                .allSatisfy(file ->
                        assertThat(file.spec().specId()).isEqualTo(table.spec().specId()));
        return true;
    }

    boolean expire() {
        sql.rows("CALL sys.expire_snapshots('db.t', '0 s', 2)");
        return true;
    }

    boolean removeOrphans() {
        sql.rows("CALL sys.remove_orphan_files('db.%s', '0 s')", model.pick(List.of("t", "t", "u")));
        return true;
    }

    private boolean isUsed(Model.Extra extra) {
        Table table = stored.table();
        int id = table.schema().findField(extra.name).fieldId();
        return table.specs().values().stream()
                .anyMatch(spec -> !spec.getFieldsBySourceId(id).isEmpty());
    }

    private String values(List<Model.Entry> rows) {
        return rows.stream().map(model::sql).collect(Collectors.joining(", "));
    }
}
