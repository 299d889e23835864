/** Finds the files and rows that changed between two snapshots, for streaming reads. */
package io.flinklake.scan.changelog;
