#include "stream/status.h"

#include "stream/codec.h"

bool status_to_record(const Status *status, Packer *packer, Record *record, Error *err) {
    const bool has_state = status->type == STATUS_SOURCE;
    pack_text(packer, "type", has_state ? "source" : "clock");
    pack_real(packer, "position", status->position);
    if (has_state)
        pack_choice(packer, "state", SOURCE_STATE_CHOICES, status->state);
    if (status->has_time)
        pack_real(packer, "time", status->time);
    *record = (Record){.type = RECORD_OTHER,
                       .extras = {packer->bytes, packer->size, 2 + has_state + status->has_time}};
    return packer_check(packer, err);
}

static Status status_of_map(const Value *map) {
    const Value *type = map_find(map, "type");
    Error unused;
    Status status = {.type = STATUS_NONE};
    if (!get_real(map, "position", 0, MAX_STREAM_SECONDS, &status.position, &unused))
        return status;
    status.has_time =
        get_real(map, "time", -MAX_STREAM_SECONDS, MAX_STREAM_SECONDS, &status.time, &unused);
    if (value_is_text(type, "clock") && status.has_time)
        status.type = STATUS_CLOCK;
    if (value_is_text(type, "source") &&
        get_choice(map, "state", SOURCE_STATE_CHOICES, &status.state, &unused))
        status.type = STATUS_SOURCE;
    return status;
}

Status status_of_record(const Record *record) {
    Status status = {.type = STATUS_NONE};
    if (record->type != RECORD_OTHER)
        return status;
    Packer map;
    Document document = {0};
    Error unused;
    packer_init(&map);
    pack_map(&map, NULL, (size_t)record->extras.count);
    pack_verbatim(&map, record->extras.bytes, record->extras.size);
    if (!map.failed && document_parse(&document, map.bytes, map.size, &unused))
        status = status_of_map(&document.root);
    document_free(&document);
    packer_free(&map);
    return status;
}
