#include "audio/ogg.h"

#include <string.h>

#include "audio/container.h"
#include "base/memory.h"

enum { FLAGS_AT = 5, NUMBER_AT = 18, CHECKSUM_AT = 22, CHECKSUM_SIZE = 4 }; // in a page's head
enum { BEGINS = 2, ENDS = 4 };                                              // flags

typedef struct {
    int64_t position;
    int length, flags;
    bool packet_goes_on; // in the next page
} Page;

// False unless a whole page is there.
static bool read_page(Bytes *bytes, int64_t position, Page *page) {
    const uint8_t *head = bytes_at(bytes, position, OGG_PAGE_HEAD);
    if (!head || memcmp(head, "OggS", 4) != 0)
        return false;
    int segments = head[OGG_PAGE_HEAD - 1], length = OGG_PAGE_HEAD + segments;
    if (!(head = bytes_at(bytes, position, (size_t)length)))
        return false;
    bool packet_goes_on = segments && head[length - 1] == 255;
    for (int i = 0; i < segments; i++)
        length += head[OGG_PAGE_HEAD + i];
    if (position + length > bytes->size)
        return false;
    *page = (Page){position, length, head[FLAGS_AT], packet_goes_on};
    return true;
}

// Of a page whose flags are `flags`, and whose own checksum is zero.
static uint32_t checksum(const uint8_t *page, int length, int flags) {
    uint32_t rest = 0;
    for (int i = 0; i < length; i++) {
        bool is_checksum = i >= CHECKSUM_AT && i < CHECKSUM_AT + CHECKSUM_SIZE;
        rest ^= (uint32_t)(i == FLAGS_AT ? flags : is_checksum ? 0 : page[i]) << 24;
        for (int bit = 0; bit < 8; bit++)
            rest = rest << 1 ^ (rest >> 31 ? 0x04c11db7 : 0);
    }
    return rest;
}

// The page's bytes if they have the checksum that it states, else NULL.
static const uint8_t *verified_bytes(Bytes *bytes, const Page *page) {
    const uint8_t *all = bytes_at(bytes, page->position, (size_t)page->length);
    if (!all)
        return NULL;
    uint64_t stated = read_number(all + CHECKSUM_AT, CHECKSUM_SIZE, false);
    return checksum(all, page->length, page->flags) == stated ? all : NULL;
}

bool ogg_is_intact(Bytes *bytes, int64_t origin, int64_t end) {
    Page page;
    for (uint64_t number = 0; origin < end; origin += page.length, number++) {
        const uint8_t *all = read_page(bytes, origin, &page) ? verified_bytes(bytes, &page) : NULL;
        if (!all || read_number(all + NUMBER_AT, 4, false) != number)
            return false;
    }
    return true;
}

// False if the page is damaged, which a new checksum must not hide.
static bool make_flagged_head(Bytes *bytes, const Page *last, OggLink *link) {
    const uint8_t *page = verified_bytes(bytes, last);
    if (!page)
        return false;
    uint32_t sum = checksum(page, last->length, last->flags | ENDS);
    memcpy(link->flagged_head, page, OGG_PAGE_HEAD);
    link->flagged_head[FLAGS_AT] |= ENDS;
    for (int i = 0; i < CHECKSUM_SIZE; i++)
        link->flagged_head[CHECKSUM_AT + i] = (uint8_t)(sum >> 8 * i);
    link->last_page = last->position;
    link->unflagged = true;
    return true;
}

OggLink ogg_follow_link(Bytes *bytes, int64_t origin) {
    OggLink link = {.end = origin, .ending = OGG_LAST};
    Page last = {.flags = BEGINS};
    for (Page page; read_page(bytes, link.end, &page); last = page) {
        if (page.flags & BEGINS && !(last.flags & BEGINS)) {
            link.ending = OGG_CHAINED;
            break;
        }
        link.end += page.length;
    }
    bool stops_cleanly = link.ending == OGG_CHAINED || link.end == bytes->size;
    if (stops_cleanly && !(last.flags & (BEGINS | ENDS)) && !last.packet_goes_on) {
        if (!make_flagged_head(bytes, &last, &link))
            link.ending = OGG_DAMAGED;
        return link;
    }
    if (link.ending == OGG_CHAINED)
        return link;
    bool page_begun = bytes_match(bytes, link.end, "OggS");
    if (last.flags & ENDS && !page_begun)
        link.ending = has_unread_audio(bytes, link.end) ? OGG_DAMAGED : OGG_LAST;
    else
        link.ending =
            page_begun || !bytes_at(bytes, link.end, OGG_PAGE_HEAD) ? OGG_CUT : OGG_DAMAGED;
    return link;
}

void ogg_flag_last_page(const OggLink *link, uint8_t *copy, int64_t position, int64_t count) {
    int64_t start = MAX(position, link->last_page);
    int64_t end = MIN(position + count, link->last_page + OGG_PAGE_HEAD);
    if (link->unflagged && start < end)
        memcpy(copy + (start - position), link->flagged_head + (start - link->last_page),
               (size_t)(end - start));
}
