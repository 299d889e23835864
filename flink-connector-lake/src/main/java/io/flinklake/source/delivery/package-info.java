/**
 * Delivers each split exactly once, even if a checkpoint overtakes it.
 *
 * <p>Flink lets a checkpoint that starts unaligned jump ahead in a task's mailbox. A split that waits there is then in
 * neither the enumerator's state nor the reader's. So the enumerator numbers its deliveries, and keeps each in its
 * state until the reader has acknowledged it. The reader's state has a receipt for what it has received. After a
 * restore it presents that receipt, and gets the later deliveries again.
 */
package io.flinklake.source.delivery;
