/** The steps in which a stream advances, their slices in time, and the position inside one. */
package io.flinklake.source.step;
