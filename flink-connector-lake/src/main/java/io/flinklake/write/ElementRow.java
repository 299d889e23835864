package io.flinklake.write;

import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RawValueData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.types.RowKind;
import org.apache.flink.types.variant.Variant;

/** Shows one array element as every field of a row. Flink gives rows and arrays no common interface. */
final class ElementRow implements RowData {
    private ArrayData array = new GenericArrayData(new int[0]);
    private int index;

    ElementRow at(ArrayData elements, int element) {
        this.array = elements;
        this.index = element;
        return this;
    }

    @Override
    public int getArity() {
        return 1;
    }

    @Override
    public RowKind getRowKind() {
        return RowKind.INSERT;
    }

    @Override
    public void setRowKind(RowKind kind) {
        throw new UnsupportedOperationException("Cannot set the kind of an array element");
    }

    @Override
    public boolean isNullAt(int field) {
        return array.isNullAt(index);
    }

    @Override
    public boolean getBoolean(int field) {
        return array.getBoolean(index);
    }

    @Override
    public byte getByte(int field) {
        return array.getByte(index);
    }

    @Override
    public short getShort(int field) {
        return array.getShort(index);
    }

    @Override
    public int getInt(int field) {
        return array.getInt(index);
    }

    @Override
    public long getLong(int field) {
        return array.getLong(index);
    }

    @Override
    public float getFloat(int field) {
        return array.getFloat(index);
    }

    @Override
    public double getDouble(int field) {
        return array.getDouble(index);
    }

    @Override
    public StringData getString(int field) {
        return array.getString(index);
    }

    @Override
    public DecimalData getDecimal(int field, int precision, int scale) {
        return array.getDecimal(index, precision, scale);
    }

    @Override
    public TimestampData getTimestamp(int field, int precision) {
        return array.getTimestamp(index, precision);
    }

    @Override
    public <T> RawValueData<T> getRawValue(int field) {
        return array.getRawValue(index);
    }

    @Override
    public byte[] getBinary(int field) {
        return array.getBinary(index);
    }

    @Override
    public ArrayData getArray(int field) {
        return array.getArray(index);
    }

    @Override
    public MapData getMap(int field) {
        return array.getMap(index);
    }

    @Override
    public RowData getRow(int field, int arity) {
        return array.getRow(index, arity);
    }

    @Override
    public Variant getVariant(int field) {
        return array.getVariant(index);
    }
}
