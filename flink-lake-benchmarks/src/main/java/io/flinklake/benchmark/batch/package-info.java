/** The suites of batch queries and statements. */
package io.flinklake.benchmark.batch;
