/** What a catalog keeps beside its Iceberg tables: views, functions, and the tables of other connectors. */
package io.flinklake.catalog.definition;
