/** Maps types between Flink and Iceberg, and binds a DDL to a stored table's schema and properties. */
package io.flinklake.schema;
