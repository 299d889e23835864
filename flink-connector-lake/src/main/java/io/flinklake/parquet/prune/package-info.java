/** Finds the rows of a row group that pass a filter, from statistics, bloom filters, dictionaries and pages. */
package io.flinklake.parquet.prune;
