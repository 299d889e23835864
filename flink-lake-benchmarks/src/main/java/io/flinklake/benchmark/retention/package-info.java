/** The suite of state size and speed with and without a waterline. */
package io.flinklake.benchmark.retention;
