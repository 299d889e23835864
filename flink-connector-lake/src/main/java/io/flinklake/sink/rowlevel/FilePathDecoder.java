package io.flinklake.sink.rowlevel;

import org.apache.flink.table.data.StringData;

/** Decodes the name of a row's file, which is mostly that of the row before. */
final class FilePathDecoder {
    private StringData last = StringData.fromBytes(new byte[0]);
    private String text = "";

    String of(StringData name) {
        if (!last.equals(name)) {
            last = StringData.fromBytes(name.toBytes().clone());
            text = last.toString();
        }
        return text;
    }
}
