/** The merge engines beside Paimon's. */
package io.flinklake.benchmark.merge;
