/** The Flink sink of a streaming job, with the compaction and expiry that run beside it. */
package io.flinklake.sink.stream;
