/** The runtime of lookup joins. */
package io.flinklake.source.lookup;
