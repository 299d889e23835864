/** The procedures of the database {@code sys}. */
package io.flinklake.catalog.procedure;
