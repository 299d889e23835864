/**
 * A form for SQL values that sorts as the values do: a long or a string of bytes. Filters, statistics and vectors all
 * hold values in this form.
 */
package io.flinklake.value;
