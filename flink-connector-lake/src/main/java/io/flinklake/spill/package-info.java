/** Temporary files, and the collections that move to them once they outgrow a fixed share of the heap. */
package io.flinklake.spill;
