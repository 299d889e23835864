package io.flinklake.e2e.services;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Marks tests that need emulators of cloud services. They run only with {@code -Dlake.test.services=true}. */
@Retention(RetentionPolicy.RUNTIME)
@EnabledIfSystemProperty(named = Services.FLAG, matches = "true")
public @interface Services {
    String FLAG = "lake.test.services";
}
