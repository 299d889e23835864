/** The one commit loop, and the snapshot that adds and removes a statement's or a checkpoint's rows. */
package io.flinklake.commit;
