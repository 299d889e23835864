/** The parts that the batch and the streaming sink share: shuffling, sorting and key lookups. */
package io.flinklake.sink;
