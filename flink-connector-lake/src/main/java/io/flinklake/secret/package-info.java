/** Keeps passwords, keys and tokens out of plans and errors. */
package io.flinklake.secret;
