/** The plan of a scan, and the one scanner that runs it for batch reads, streams and lookups. */
package io.flinklake.read;
