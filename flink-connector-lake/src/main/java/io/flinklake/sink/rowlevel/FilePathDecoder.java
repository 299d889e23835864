package io.flinklake.sink.rowlevel;

import org.apache.flink.table.data.StringData;

/**
 * Decodes the path of a row's data file. It caches the last path, because consecutive rows mostly come from the same
 * file.
 */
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
