/** What all our optimizer steps share: finding lake scans in a plan, and giving advice about it. */
package io.flinklake.planner;
