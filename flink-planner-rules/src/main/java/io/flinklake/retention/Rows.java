package io.flinklake.retention;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One sorted list of the current key. It is stored as pages of keyed state, so a change touches one page however long
 * the list is. Duplicate rows are separate entries.
 */
@SuppressWarnings("NullAway.Init") // open() is called before any use.
final class Rows {
    static final int PAGE_SIZE = 64;

    private final int number;
    private final Comparator<Entry> order;
    private final CachedState<Page> pages;
    private Group group;
    private Group.Directory list;
    private Links links;

    /** The link to the current page; null for the inline last page. */
    private Links.@Nullable Link link;

    /** The index of the current page's first entry. */
    private int start;

    private Page page;

    Rows(int number, Comparator<Entry> order, CachedState<Page> pages) {
        this.number = number;
        this.order = order;
        this.pages = pages;
    }

    void open(Group current) {
        group = current;
        list = current.lists.get(number);
        links = list.earlier();
        turnToLast();
    }

    int size() {
        return list.size();
    }

    Entry get(int index) throws IOException {
        int offset = locate(index);
        return page.entries.get(offset);
    }

    /** Binary-searches for the first entry that passes a monotonic test. Returns the size if none does. */
    int seek(Predicate<Entry> reached) throws IOException {
        turnTo(links.first(reached));
        List<Entry> entries = page.entries;
        return start + firstPassing(entries.size(), i -> reached.test(entries.get(i)));
    }

    /** The last index of an equal row; negative if there is none. */
    int indexOf(Entry entry) throws IOException {
        int index = seek(other -> order.compare(other, entry) > 0) - 1;
        return index >= 0 && order.compare(get(index), entry) == 0 ? index : -1;
    }

    /** Inserts an entry in sort order, and returns its index. */
    int add(Entry entry) throws IOException {
        int index = seek(other -> order.compare(other, entry) > 0);
        page.entries.add(index - start, entry);
        resize(1);
        if (page.entries.size() > PAGE_SIZE) {
            List<Entry> front = page.entries.subList(0, PAGE_SIZE / 2);
            Page split = new Page(front);
            front.clear();
            resize(-split.entries.size());
            links.addBefore(link, group.pagesMade, split.entries.get(split.entries.size() - 1), split.entries.size());
            pages.put(group.pagesMade++, split);
            start += split.entries.size();
        }
        store();
        return index;
    }

    /** Replaces an entry. The new one must sort exactly as the old one does. */
    void set(int index, Entry entry) throws IOException {
        int offset = locate(index);
        page.entries.set(offset, entry);
        store();
    }

    void remove(int index) throws IOException {
        int offset = locate(index);
        page.entries.remove(offset);
        resize(-1);
        store();
    }

    void removeAll(BitSet indexes) throws IOException {
        for (int index = indexes.length() - 1; index >= 0; index = indexes.previousSetBit(index)) {
            locate(index);
            int before = page.entries.size();
            for (; index >= start; index = indexes.previousSetBit(index - 1)) {
                page.entries.remove(index - start);
            }
            resize(page.entries.size() - before);
            store();
        }
    }

    void clear() {
        links.inOrder().forEach(each -> pages.remove(each.page));
        links.clear();
        list.last().entries.clear();
        turnToLast();
    }

    /** Loads the page that holds an index, and returns the offset within that page. */
    private int locate(int index) throws IOException {
        if (index < start || index >= start + page.entries.size()) {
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
        page = list.last();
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
        if (page.entries.isEmpty()) {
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
