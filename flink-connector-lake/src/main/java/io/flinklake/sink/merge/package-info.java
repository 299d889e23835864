/** The writer of a table with a merge engine, which batch and streaming sinks share. */
package io.flinklake.sink.merge;
