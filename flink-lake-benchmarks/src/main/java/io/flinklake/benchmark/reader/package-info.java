/** The suite of the Parquet reader alone, which JMH runs on the classes before shading. */
package io.flinklake.benchmark.reader;
