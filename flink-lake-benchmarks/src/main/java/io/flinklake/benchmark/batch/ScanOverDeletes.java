package io.flinklake.benchmark.batch;

import static java.util.stream.Collectors.toMap;

import io.flinklake.benchmark.Answer;
import io.flinklake.benchmark.Case;
import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Engine;
import java.util.List;
import java.util.Map;

/** One query on the same lake files, with and without deleted rows. */
record ScanOverDeletes(String name, String delete, String query) implements Case {
    @Override
    public boolean suits(Contender contender) {
        return contender.writer() == Contender.LAKE;
    }

    @Override
    public void prepare(Contender contender, Engine engine) {
        engine.restore();
        if (contender == Contender.LAKE_AFTER_DELETE) {
            engine.execute(delete);
        }
    }

    @Override
    public Answer run(Contender contender, Engine engine) {
        return engine.query(query);
    }

    @Override
    public Map<Contender, Answer> expected(List<Contender> contenders, Engine reference) {
        return contenders.stream().collect(toMap(contender -> contender, contender -> {
            prepare(contender, reference);
            return run(contender, reference);
        }));
    }
}
