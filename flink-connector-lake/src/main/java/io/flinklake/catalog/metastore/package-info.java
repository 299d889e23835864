/** Creates, lists, renames and drops databases and tables, in a warehouse folder or an Iceberg catalog. */
package io.flinklake.catalog.metastore;
