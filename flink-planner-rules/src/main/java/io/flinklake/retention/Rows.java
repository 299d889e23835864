package io.flinklake.retention;

import static java.util.Objects.requireNonNull;

import io.flinklake.retention.state.CachedState;
import java.io.IOException;
import java.util.BitSet;
import java.util.Comparator;
import java.util.Objects;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * One sorted list of the current key. It is stored as pages of keyed state, so a change touches one page however long
 * the list is. Duplicate rows are separate entries.
 */
@SuppressWarnings("NullAway.Init") // open() is called before any use.
final class Rows {
    static final int PAGE_SIZE = 64;

    /** Pages up to this size are searched without an array of prefixes, which would only take memory. */
    private static final int FEW = 4;

    /** Stand-ins that are never changed, for the parts that a list gets only once it needs them. */
    private final LastPage noPage = new LastPage();

    private final Links noLinks = new Links();

    private final int number;
    private final ToLongFunction<Entry> prefixOf;
    private final Comparator<Entry> tieBreaker;
    private final CachedState<Page> pages;
    private Group group;
    private LastPage last;
    private Links links;

    /** The link to the current page; null for the last page. */
    private Links.@Nullable Link link;

    /** The index of the current page's first entry. */
    private int start;

    private Page page;

    Rows(int number, RowList list, RowType type, CachedState<Page> pages) {
        this.number = number;
        this.prefixOf = list.prefix(type);
        this.tieBreaker = list.tieBreaker(type);
        this.pages = pages;
    }

    void open(Group current) {
        group = current;
        last = Objects.requireNonNullElse(current.lists[number], noPage);
        links = Objects.requireNonNullElse(last.earlier, noLinks);
        turnToLast();
    }

    int size() {
        return links.entries() + last.size();
    }

    Entry get(int index) throws IOException {
        int offset = locate(index);
        return page.get(offset);
    }

    /** Binary-searches for the first entry that passes a monotonic test. Returns the size if none does. */
    int seek(Predicate<Entry> reached) throws IOException {
        turnTo(links.first(each -> reached.test(each.bound)));
        return start + firstPassing(page.size(), i -> reached.test(page.get(i)));
    }

    /** The last index of an equal row; negative if there is none. */
    int indexOf(Entry entry) throws IOException {
        long prefix = prefixOf.applyAsLong(entry);
        int index = indexAfter(entry, prefix) - 1;
        return index >= 0 && prefixOf.applyAsLong(get(index)) == prefix && tieBreaker.compare(get(index), entry) == 0
                ? index
                : -1;
    }

    /** Inserts an entry in sort order, and returns its index. */
    int add(Entry entry) throws IOException {
        if (group.lists[number] == null) {
            group.lists[number] = new LastPage();
            open(group);
        }
        long prefix = prefixOf.applyAsLong(entry);
        int index = indexAfter(entry, prefix);
        page.add(index - start, entry, prefix);
        resize(1);
        if (page.size() > PAGE_SIZE) {
            split();
        }
        store();
        return index;
    }

    /** Replaces an entry. The new one must sort exactly as the old one does. */
    void set(int index, Entry entry) throws IOException {
        int offset = locate(index);
        page.set(offset, entry);
        store();
    }

    void remove(int index) throws IOException {
        int offset = locate(index);
        page.remove(offset, offset + 1);
        resize(-1);
        store();
    }

    void removeAll(BitSet indexes) throws IOException {
        for (int index = indexes.length() - 1; index >= 0; ) {
            locate(index);
            int before = page.size();
            while (index >= start) {
                int first = Math.max(start, indexes.previousClearBit(index) + 1);
                page.remove(first - start, index + 1 - start);
                index = indexes.previousSetBit(first - 1);
            }
            resize(page.size() - before);
            store();
        }
    }

    void clear() {
        if (links.entries() > 0) {
            links.inOrder().forEach(each -> pages.remove(each.page));
        }
        group.lists[number] = null;
        open(group);
    }

    /** Turns to the page in which an entry belongs, and returns the index of the first entry that sorts after it. */
    private int indexAfter(Entry entry, long prefix) throws IOException {
        turnTo(links.first(each -> each.prefix(prefixOf) == prefix
                ? tieBreaker.compare(each.bound, entry) > 0
                : each.prefix(prefixOf) > prefix));
        long[] prefixes = page.size() > FEW ? page.prefixes(prefixOf) : null;
        return start
                + firstPassing(page.size(), i -> {
                    long other = prefixes == null ? prefixOf.applyAsLong(page.get(i)) : prefixes[i];
                    return other == prefix ? tieBreaker.compare(page.get(i), entry) > 0 : other > prefix;
                });
    }

    private void split() throws IOException {
        if (last.earlier == null) {
            links = new Links();
            last.earlier = links;
        }
        Page front = page.splitOff(PAGE_SIZE / 2);
        resize(-front.size());
        links.addBefore(link, group.pagesMade, front.get(front.size() - 1), front.size());
        pages.put(group.pagesMade++, front);
        start += front.size();
    }

    /** Loads the page that holds an index, and returns the offset within that page. */
    private int locate(int index) throws IOException {
        if (index < start || index >= start + page.size()) {
            turnTo(links.holding(index));
        }
        return index - start;
    }

    @SuppressWarnings("ReferenceEquality") // Links are told apart by identity.
    private void turnTo(Links.@Nullable Link wanted) throws IOException {
        if (wanted == null) {
            turnToLast();
        } else if (wanted != link) {
            link = wanted;
            start = wanted.start();
            page = fetch(wanted);
        }
    }

    private Page fetch(Links.Link wanted) throws IOException {
        if (wanted.fetched != null && pages.isCurrent(wanted.generation)) {
            return wanted.fetched;
        }
        Page found = requireNonNull(pages.get(wanted.page));
        if (pages.isCurrent(pages.generation())) {
            wanted.fetched = found;
            wanted.generation = pages.generation();
        }
        return found;
    }

    private void turnToLast() {
        link = null;
        start = links.entries();
        page = last;
    }

    private void resize(int change) {
        if (link != null) {
            link.resize(change);
        }
    }

    private void store() throws IOException {
        if (link == null) {
            return;
        }
        if (page.size() == 0) {
            pages.remove(link.page);
            links.remove(link);
            turnToLast();
        } else {
            pages.changed(link.page, page);
        }
    }

    private static int firstPassing(int size, IntPredicate test) {
        int low = 0;
        int high = size;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (test.test(middle)) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return low;
    }
}
