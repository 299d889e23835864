package io.flinklake.table;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.table.options.CatalogOptions;
import io.flinklake.table.options.LakeJobOptions;
import io.flinklake.table.options.LakeOptions;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.apache.flink.annotation.docs.Documentation;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.description.HtmlFormatter;
import org.apache.flink.util.TimeUtils;
import org.junit.jupiter.api.Test;

/** Generates the reference. After an option has changed, {@code target/options.md} is the file to copy over it. */
class OptionsReferenceTest {
    private static final String PAGE = """
            <!-- OptionsReferenceTest generates this page from the options in the code. -->
            # Options

            ## Of a table

            Give them in the DDL, or in a hint: `FROM t /*+ OPTIONS('scan.index' = 'none') */`. A table also takes Iceberg's
            [`write.*` and `commit.*`](writing.md#options), Flink's [`lookup.*`](streaming.md#lookup-joins), and the
            [`fields.*`](merging.md) of merge engines.

            %s
            ## Of a table in a catalog

            They [name a table](catalogs.md#without-a-flink-catalog) in place of `path`.

            %s
            ## Of a job

            Give them with `SET`, or in Flink's configuration.

            %s""";

    @Test
    void theReferenceIsCurrent() throws IOException, IllegalAccessException {
        String page =
                PAGE.formatted(table(LakeOptions.class), table(CatalogOptions.class), table(LakeJobOptions.class));
        Files.writeString(Path.of("target/options.md"), page);

        assertThat(Path.of("../docs/options.md")).hasContent(page);
        assertThat(new LakeTableFactory().optionalOptions())
                .filteredOn(option -> !option.key().startsWith("lookup.") && !option.equals(LakeOptions.SCAN_AS_OF))
                .allSatisfy(option -> assertThat(page).contains("`" + option.key() + "`"));
    }

    private static String table(Class<?> holder) throws IllegalAccessException {
        StringBuilder out = new StringBuilder("| Option | Default | Meaning |\n|---|---|---|\n");
        for (Field field : holder.getFields()) {
            if (field.get(null) instanceof ConfigOption<?> option
                    && !field.isAnnotationPresent(Documentation.ExcludeFromDocumentation.class)) {
                String meaning =
                        new HtmlFormatter().format(option.description()).replaceAll("(?<!\\w)'([^']+)'", "`$1`");
                out.append("| `%s` | %s | %s |\n".formatted(option.key(), text(option.defaultValue()), meaning));
            }
        }
        return out.toString();
    }

    private static String text(Object value) {
        if (value == null || value.equals(List.of())) {
            return "None";
        }
        return "`"
                + (value instanceof Duration time
                        ? TimeUtils.formatWithHighestUnit(time)
                        : value instanceof Enum<?> ? value.toString().toLowerCase(Locale.ROOT) : value)
                + "`";
    }
}
