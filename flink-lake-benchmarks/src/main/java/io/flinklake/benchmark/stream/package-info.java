/** The suite of streaming upserts and of the delay until a commit is read. */
package io.flinklake.benchmark.stream;
