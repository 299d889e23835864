package io.flinklake.expr;

import static java.util.stream.Collectors.joining;

import io.flinklake.predicate.ColumnRef;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;

/**
 * Encodes a term as a field name, because the name is all that Flink's aggregate push-down tells a source about an
 * argument. Compiled plans store this text. It is postfix, with columns given by their paths:
 * {@code lake1: $2; 1 INT; PLUS BIGINT} adds 1 to the third column.
 */
public final class TermText {
    private static final String PREFIX = "lake1: ";
    private static final String SEPARATOR = "; ";

    private TermText() {}

    public static String of(Term term) {
        return PREFIX + postfix(term);
    }

    /** Decodes a field name; empty if the name does not encode a term. */
    public static Optional<Term> parse(String name, RowType table) {
        if (!name.startsWith(PREFIX)) {
            return Optional.empty();
        }
        List<Term> stack = new ArrayList<>();
        for (String step : name.substring(PREFIX.length()).split(SEPARATOR, -1)) {
            stack.add(step.startsWith("$") ? column(step, table) : computed(step, stack));
        }
        return Optional.of(stack.get(0));
    }

    private static String postfix(Term term) {
        if (term instanceof Term.Column column) {
            return column.column().path().stream().map(String::valueOf).collect(joining(".", "$", ""));
        }
        String type = " " + term.type().copy(true).asSerializableString();
        if (term instanceof Term.Literal literal) {
            return literal.key() + type;
        }
        Term.Call call = (Term.Call) term;
        return call.operands().stream().map(TermText::postfix).collect(joining(SEPARATOR, "", SEPARATOR))
                + call.operator()
                + type;
    }

    private static Term column(String step, RowType table) {
        int[] path = Arrays.stream(step.substring(1).split("\\.", -1))
                .mapToInt(Integer::parseInt)
                .toArray();
        return new Term.Column(ColumnRef.of(table, path));
    }

    /** Parses a literal or a call. A call pops its operands off the stack. */
    private static Term computed(String step, List<Term> stack) {
        String[] parts = step.split(" ", 2);
        LogicalType type = LogicalTypeParser.parse(parts[1], TermText.class.getClassLoader());
        if (!Character.isLetter(step.charAt(0))) {
            return new Term.Literal(Long.parseLong(parts[0]), type);
        }
        Term.Operator operator = Term.Operator.valueOf(parts[0]);
        List<Term> top = stack.subList(stack.size() - operator.arity, stack.size());
        Term call = new Term.Call(operator, List.copyOf(top), type);
        top.clear();
        return call;
    }
}
