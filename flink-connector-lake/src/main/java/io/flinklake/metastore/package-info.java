/** Finds and loads a table, by its path or in an Iceberg catalog, and knows which files are the table's own. */
package io.flinklake.metastore;
