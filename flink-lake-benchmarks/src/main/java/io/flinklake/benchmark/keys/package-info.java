/** The suite of upserts and lookup joins by primary key. */
package io.flinklake.benchmark.keys;
