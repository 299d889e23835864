package io.flinklake.metastore;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SecretsTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = ' ',
            value = {
                "jdbc:postgresql://db:5432/x?user=u&password=first;HIDE jdbc:postgresql://db:5432/x?******",
                "jdbc:sqlserver://db;pwd={a;HIDE} jdbc:sqlserver://db;******",
                "jdbc:teradata://db/PASSWORD=HIDE,USER=u jdbc:teradata://db/PASSWORD=******",
                "jdbc:oracle:thin:scott/HIDE@db:1521:x jdbc:oracle:******@db:1521:x",
                "https://u:HI;DE@host/api https://******",
                "https://HIDE@host/api?sig=HIDE https://******@host/api?******",
                "https://host/env=prod https://host/env=prod"
            })
    void aUriShowsOnlyWhereItLeads(String uri, String shown) {
        CatalogConfig whole =
                new CatalogConfig("c", Map.of("uri", uri, "adls.connection-string.a", "HIDE", "novel", "HIDE"));

        assertThat(whole.withoutSecrets().properties()).isEqualTo(Map.of("uri", shown));
        assertThat(whole.isShownAs(whole.withoutSecrets())).isTrue();
        assertThat(whole.isShownAs(whole.withoutSecrets().with(Map.of("s3.endpoint", "http://elsewhere"))))
                .isFalse();
    }

    @Test
    void theOptionsInAPlanOfTheFirstReleaseStillFindTheirCatalog() {
        CatalogConfig whole = new CatalogConfig(
                "c", Map.of("uri", "jdbc:h2:x?password=a&ssl=true", "jdbc.user", "u", "jdbc.password", "p"));
        assertThat(whole.isShownAs(
                        new CatalogConfig("c", Map.of("uri", "jdbc:h2:x?password=******&ssl=true", "jdbc.user", "u"))))
                .isTrue();
    }

    @Test
    void anErrorLosesEachPartThatMayBeSecret() {
        CatalogConfig config = new CatalogConfig(
                "c", Map.of("uri", "jdbc:postgresql://db/x?password=ab;cd", "novel", "Name=one;Word=long-enough"));
        assertThat(config.failure("connect", new IllegalStateException("ab;cd or long-enough is wrong for db")))
                .hasNoCause()
                .hasMessageEndingWith("****** or ****** is wrong for db");
    }
}
