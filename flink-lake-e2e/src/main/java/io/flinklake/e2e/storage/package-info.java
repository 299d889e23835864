/** An S3 server and a proxy on loopback, for the tests and the benchmarks. */
package io.flinklake.e2e.storage;
