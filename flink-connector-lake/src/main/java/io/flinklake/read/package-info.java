/** Describes what a scan emits, in the same way for batch reads, streams and lookups. */
package io.flinklake.read;
