/** The Flink source that reads a snapshot and then follows the table's commits. */
package io.flinklake.source.stream;
