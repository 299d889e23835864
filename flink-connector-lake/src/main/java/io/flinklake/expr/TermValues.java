package io.flinklake.expr;

import io.flinklake.parquet.decode.PageInput;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.value.SortableValues;
import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import io.flinklake.vector.Vector;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

/** Evaluates terms on one batch, and computes each term only once. The value behind a NULL entry is arbitrary. */
public final class TermValues {
    private static final long HIGH_BITS = 0x8080808080808080L;

    private final List<ColumnRef> columns;
    private final List<Vector> vectors;
    private final int size;
    private final Map<Term, LeafVector> known = new HashMap<>();

    public TermValues(List<ColumnRef> columns, List<Vector> vectors, int size) {
        this.columns = columns;
        this.vectors = vectors;
        this.size = size;
    }

    public LeafVector of(Term term) {
        LeafVector values = known.get(term);
        if (values == null) {
            values = compute(term);
            known.put(term, values);
        }
        return values;
    }

    /** Converts numbers to doubles exactly as Flink does. */
    public static double[] toDoubles(LongVector vector, LogicalType type, int size) {
        long[] keys = vector.values();
        double[] values = new double[size];
        if (type.is(LogicalTypeRoot.DOUBLE)) {
            for (int i = 0; i < size; i++) {
                values[i] = SortableValues.toDouble(keys[i]);
            }
        } else if (type.is(LogicalTypeRoot.FLOAT)) {
            for (int i = 0; i < size; i++) {
                values[i] = SortableValues.toFloat(keys[i]);
            }
        } else {
            double unit = Math.pow(10, SortableValues.scale(type));
            for (int i = 0; i < size; i++) {
                values[i] = (double) keys[i] / unit;
            }
        }
        return values;
    }

    private LeafVector compute(Term term) {
        if (term instanceof Term.Column column) {
            return (LeafVector) vectors.get(columns.indexOf(column.column()));
        }
        LongVector result = new LongVector(size);
        result.extend(size);
        if (term instanceof Term.Literal literal) {
            Arrays.fill(result.values(), literal.key());
            return result;
        }
        Term.Call call = (Term.Call) term;
        List<LeafVector> operands = call.operands().stream().map(this::of).toList();
        operands.forEach(result::addNullsOf);
        if (call.operator() == Term.Operator.CHAR_LENGTH) {
            charLengths((BytesVector) operands.get(0), result.values());
        } else if (call.type().is(LogicalTypeRoot.DOUBLE)) {
            doubles(call, result.values());
        } else if (call.type().is(LogicalTypeRoot.DECIMAL)) {
            return Decimals.compute(call, operands, result);
        } else {
            integers(call, operands, result.values());
        }
        return result;
    }

    private void charLengths(BytesVector strings, long[] out) {
        for (int i = 0; i < size; i++) {
            out[i] = isAscii(strings.data(), strings.start(i), strings.length(i))
                    ? strings.length(i)
                    : ((BinaryStringData) strings.getString(i)).numChars();
        }
    }

    private static boolean isAscii(byte[] data, int start, int length) {
        int end = start + length;
        int at = start;
        long bits = 0;
        for (; at + Long.BYTES <= end; at += Long.BYTES) {
            bits |= PageInput.longAt(data, at);
        }
        for (; at < end; at++) {
            bits |= data[at];
        }
        return (bits & HIGH_BITS) == 0;
    }

    private void doubles(Term.Call call, long[] out) {
        List<double[]> operands = call.operands().stream()
                .map(operand -> toDoubles((LongVector) of(operand), operand.type(), size))
                .toList();
        double[] a = operands.get(0);
        double[] b = operands.get(operands.size() - 1);
        Term.Operator operator = call.operator();
        for (int i = 0; i < size; i++) {
            out[i] = SortableValues.ofDouble(
                    operator == Term.Operator.PLUS
                            ? a[i] + b[i]
                            : operator == Term.Operator.MINUS
                                    ? a[i] - b[i]
                                    : operator == Term.Operator.TIMES ? a[i] * b[i] : a[i]);
        }
    }

    /** Computes integer arithmetic, which wraps around at the width of the result type. */
    private void integers(Term.Call call, List<LeafVector> operands, long[] out) {
        long[] a = ((LongVector) operands.get(0)).values();
        long[] b = ((LongVector) operands.get(operands.size() - 1)).values();
        int unused =
                switch (call.type().getTypeRoot()) {
                    case TINYINT -> Long.SIZE - Byte.SIZE;
                    case SMALLINT -> Long.SIZE - Short.SIZE;
                    case INTEGER -> Long.SIZE - Integer.SIZE;
                    default -> 0;
                };
        Term.Operator operator = call.operator();
        long factor = operator == Term.Operator.PLUS ? 1 : operator == Term.Operator.MINUS ? -1 : 0;
        for (int i = 0; i < size; i++) {
            long value = operator == Term.Operator.TIMES ? a[i] * b[i] : a[i] + factor * b[i];
            out[i] = (value << unused) >> unused;
        }
    }
}
