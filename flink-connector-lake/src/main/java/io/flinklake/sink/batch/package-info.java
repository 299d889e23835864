/** The Flink sink of a batch statement. */
package io.flinklake.sink.batch;
