/** The system tables, such as {@code t$files}. */
package io.flinklake.catalog.system;
