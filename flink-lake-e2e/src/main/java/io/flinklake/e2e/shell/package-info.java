/** The SQL shell that {@code bin/lake-sql} starts. */
package io.flinklake.e2e.shell;
