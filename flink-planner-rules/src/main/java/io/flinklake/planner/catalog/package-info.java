/** What the catalog needs from the parser: other engines' views, inferred columns, and the scope of a refresh. */
package io.flinklake.planner.catalog;
