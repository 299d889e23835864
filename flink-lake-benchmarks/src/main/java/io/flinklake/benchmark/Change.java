package io.flinklake.benchmark;

import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * A statement that changes a table, timed until it has committed.
 *
 * @param statements the statement in the dialect of DuckDB and of each contender that supports the change
 * @param checksum a query whose answer tells the changed table from any other
 */
public record Change(String name, Map<Contender, String> statements, String checksum) implements Case {
    @Override
    public boolean suits(Contender contender) {
        return statements.containsKey(contender);
    }

    @Override
    public void prepare(Contender contender, Engine engine) {
        engine.restore();
    }

    @Override
    public Answer run(Contender contender, Engine engine) {
        engine.execute(Objects.requireNonNull(statements.get(contender)));
        return new Answer(List.of());
    }

    @Override
    public Answer outcome(Engine engine, Answer answer) {
        return engine.query(checksum);
    }

    @Override
    public Map<Contender, Answer> expected(List<Contender> contenders, Engine reference) {
        reference.restore();
        Answer untouched = reference.query(checksum);
        Map<Contender, Answer> expected = Case.super.expected(contenders, reference);
        if (expected.values().stream().anyMatch(untouched::agreesWith)) {
            throw new IllegalStateException("Invalid case " + name + ": the checksum does not show its change");
        }
        return expected;
    }
}
