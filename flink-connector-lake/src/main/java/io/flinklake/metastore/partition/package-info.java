/** Corrects the types with which Iceberg's library reads and writes partition values in manifests. */
package io.flinklake.metastore.partition;
