/** Adapts catalogs that were built against Iceberg's usual class names to the relocated copy in our jar. */
package io.flinklake.metastore.unshaded;
