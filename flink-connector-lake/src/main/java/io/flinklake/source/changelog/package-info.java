/** The operators that turn added and removed rows into Flink's changelog. */
package io.flinklake.source.changelog;
