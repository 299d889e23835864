package io.flinklake.exec;

import io.flinklake.expr.Term;
import io.flinklake.parquet.decode.PageInput;
import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import java.util.Arrays;
import java.util.List;

/** Assigns consecutive numbers to distinct grouping keys, using a hash table with open addressing. */
final class Groups {
    private static final long MIXER = 0x9E3779B97F4A7C15L;

    /** One vector for each key column. Entry g of each belongs to group g. */
    private final LeafVector[] keys;

    /** Each slot has a group's hash in its upper half and the group's number plus one in its lower; 0 is empty. */
    private long[] slots = new long[64];

    private int count;

    Groups(List<Term> terms) {
        keys = terms.stream().map(term -> LeafVector.empty(term.type(), 16)).toArray(LeafVector[]::new);
    }

    int count() {
        return count;
    }

    List<LeafVector> keys() {
        return List.of(keys);
    }

    long heapSize() {
        return (long) Long.BYTES * slots.length
                + Arrays.stream(keys).mapToLong(LeafVector::heapSize).sum();
    }

    /** Returns the group number of each row, and adds a group for each new key. */
    int[] number(LeafVector[] columns, int size) {
        int[] groups = new int[size];
        if (columns.length == 0) {
            count = 1;
            return groups;
        }
        long[] hashes = new long[size];
        for (LeafVector column : columns) {
            mix(column, hashes);
        }
        for (int row = 0; row < size; row++) {
            groups[row] = find(columns, row, (int) (hashes[row] >>> Integer.SIZE));
        }
        return groups;
    }

    private int find(LeafVector[] columns, int row, int hash) {
        int mask = slots.length - 1;
        int at = hash & mask;
        for (long slot = slots[at]; slot != 0; at = (at + 1) & mask, slot = slots[at]) {
            int group = (int) slot - 1;
            if ((int) (slot >>> Integer.SIZE) == hash && isKeyOf(group, columns, row)) {
                return group;
            }
        }
        for (int i = 0; i < keys.length; i++) {
            keys[i].append(columns[i].sortableValue(row));
        }
        slots[at] = ((long) hash << Integer.SIZE) | ++count;
        if (2 * count > slots.length) {
            grow();
        }
        return count - 1;
    }

    private boolean isKeyOf(int group, LeafVector[] columns, int row) {
        for (int i = 0; i < keys.length; i++) {
            boolean isNull = columns[i].isNullAt(row);
            if (isNull != keys[i].isNullAt(group) || (!isNull && keys[i].compare(group, columns[i], row) != 0)) {
                return false;
            }
        }
        return true;
    }

    private void grow() {
        long[] old = slots;
        slots = new long[2 * old.length];
        int mask = slots.length - 1;
        for (long slot : old) {
            if (slot != 0) {
                int at = (int) (slot >>> Integer.SIZE) & mask;
                while (slots[at] != 0) {
                    at = (at + 1) & mask;
                }
                slots[at] = slot;
            }
        }
    }

    private static void mix(LeafVector column, long[] hashes) {
        if (column instanceof LongVector longs) {
            long[] values = longs.values();
            for (int i = 0; i < hashes.length; i++) {
                hashes[i] = mix(hashes[i], column.isNullAt(i) ? MIXER : values[i]);
            }
            return;
        }
        BytesVector bytes = (BytesVector) column;
        byte[] data = bytes.data();
        for (int i = 0; i < hashes.length; i++) {
            int at = bytes.start(i);
            int end = column.isNullAt(i) ? at : at + bytes.length(i);
            long hash = hashes[i];
            for (; at + Long.BYTES <= end; at += Long.BYTES) {
                hash = mix(hash, PageInput.longAt(data, at));
            }
            long tail = 1;
            for (; at < end; at++) {
                tail = (tail << Byte.SIZE) | (data[at] & 0xff);
            }
            hashes[i] = mix(hash, tail);
        }
    }

    private static long mix(long hash, long value) {
        long mixed = (hash ^ value) * MIXER;
        return (mixed ^ (mixed >>> Integer.SIZE)) * MIXER;
    }
}
