/** The Flink catalog: converts between Flink's DDL and Iceberg's metadata. */
package io.flinklake.catalog;
