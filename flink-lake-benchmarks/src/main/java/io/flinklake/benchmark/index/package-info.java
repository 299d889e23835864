/** The suite of streaming backfills with and without indexes. */
package io.flinklake.benchmark.index;
