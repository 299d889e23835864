/** Finds the rows that changed between two snapshots, and keeps the snapshots that a stream still needs. */
package io.flinklake.scan.changelog;
