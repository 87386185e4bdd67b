// A model's description as JSON, by way of its msgpack form.
#include "stream/json.h"

#include "base/memory.h"
#include "modelfile/description.h"

char *model_to_json(const Model *model, Error *err) {
    Packer packer;
    packer_init(&packer);
    description_pack(&packer, model, 0);
    Document document = {0};
    char *text = NULL;
    if (packer_check(&packer, err) && document_parse(&document, packer.bytes, packer.size, err)) {
        json_t *root = value_to_json(&document.root);
        text = json_line(root, err);
        json_decref(root);
    }
    document_free(&document);
    packer_free(&packer);
    return text;
}

Model *model_from_json(const char *text, Error *err) {
    json_error_t problem;
    json_t *root = json_loads(text, JSON_REJECT_DUPLICATES, &problem);
    if (!root) {
        error_set(err, "damaged description: %s", problem.text);
        return NULL;
    }
    Packer packer;
    packer_init(&packer);
    pack_json(&packer, root);
    json_decref(root);
    Document document = {0};
    bool parsed =
        packer_check(&packer, err) && document_parse(&document, packer.bytes, packer.size, err);
    Model *model = parsed ? description_unpack(&document.root, err) : NULL;
    document_free(&document);
    packer_free(&packer);
    if (model && model_lay_out(model, err))
        return model;
    model_free(model);
    return NULL;
}
