/** Adapts catalogs that were built against Iceberg's original class names to the relocated copy in our jar. */
package io.flinklake.metastore.unshaded;
