/** Reads the selected rows of a row group's columns into vectors, page by page. */
package io.flinklake.parquet.column;
