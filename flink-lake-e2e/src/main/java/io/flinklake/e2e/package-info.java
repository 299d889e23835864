/** Runs a Flink cluster inside the JVM, for the SQL shell, the tests and the benchmarks. */
package io.flinklake.e2e;
