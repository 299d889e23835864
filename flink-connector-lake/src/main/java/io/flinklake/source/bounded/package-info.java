/** The Flink source that reads one snapshot or a folder. */
package io.flinklake.source.bounded;
