#include "modelfile/summary.h"

#include <inttypes.h>

#include "base/parse.h"
#include "modelfile/description.h"
#include "stream/settings.h"

typedef struct {
    int64_t parameters, multiply_adds;
} Cost;

// Every matrix is applied once per frame, and in a convolution once per band too.
static Cost cost_of(const Model *model, int index) {
    const Node *node = &model->nodes[index];
    const NodeLayout *in = &model->layouts[index > 0 ? node->input : 0];
    int64_t uses = (int64_t)(model->window / in->stride) * (node->op == OP_CONV ? in->bands : 1);
    Cost cost = {0};
    for (int slot = 0; slot < MAX_SLOTS; slot++) {
        const Tensor *tensor = &model->layouts[index].tensors[slot];
        cost.parameters += tensor->offset < model->trained_count ? tensor->size : 0;
        cost.multiply_adds += tensor->rank > 1 ? uses * tensor->size : 0;
    }
    return cost;
}

// Ends the line with "key=value" words.
static void print_fields(FILE *out, const Field *fields, const void *settings) {
    for (const Field *field = fields; field->key; field++)
        fprintf(out, "%s%s=%s", field == fields ? "" : " ", field->key,
                field_text(field, settings).text);
    fputc('\n', out);
}

static void print_input(const Model *model, FILE *out) {
    const FrontEnd *front_end = &model->front_end;
    const Scaling *scaling = &model->scaling;
    double period = (double)front_end->hop / front_end->rate;
    fputs("front_end\t", out);
    print_fields(out, FRONT_END_FIELDS, front_end);
    fprintf(out, "scaling\t%s", choice_name(SCALING_CHOICES, scaling->kind).text);
    if (scaling->kind != SCALING_MINMAX)
        fprintf(out, " offset_db=%g range_db=%g", scaling->offset_db, scaling->range_db);
    fprintf(out, "\nwindow\t%d frames (%.3f s)%s\n", model->window, model->window * period,
            model->fill_window ? ", filled up for shorter clips" : "");
    fprintf(out, "frame_period\t%.6g s\n",
            model->layouts[model->outputs[OUTPUT_FRAMES]].stride * period);
}

static void print_node(const Model *model, int index, FILE *out) {
    const Node *node = &model->nodes[index];
    const NodeLayout *layout = &model->layouts[index];
    fprintf(out, "node\t%s\t%s", node->name, choice_name(OP_CHOICES, node->op).text);
    if (index > 0)
        fprintf(out, "(%s)", model->nodes[node->input].name);
    if (node->shortcut >= 0)
        fprintf(out, " + %s", model->nodes[node->shortcut].name);
    fprintf(out, "\t%dx%dx%d\t%s", model->window / layout->stride, layout->bands, layout->channels,
            node->training_only ? "training_only=yes " : "");
    print_fields(out, node_fields(node->op), node);
}

static void print_provenance(const Provenance *provenance, FILE *out) {
    fprintf(out, "seed\t%" PRId64 "\nsteps\t%" PRId64 "\n", provenance->seed, provenance->steps);
    for (const char *line = provenance->recipe; line && *line;) {
        int length = (int)strcspn(line, "\n");
        fprintf(out, "recipe\t%.*s\n", length, line);
        line += length + (line[length] == '\n');
    }
}

void model_summarise(const Model *model, FILE *out) {
    Cost total = {0};
    for (int i = 0; i < model->node_count; i++)
        if (!model->nodes[i].training_only) {
            Cost cost = cost_of(model, i);
            total.parameters += cost.parameters;
            total.multiply_adds += cost.multiply_adds;
        }
    fprintf(out, "parameters\t%" PRId64 "\nmultiply_adds\t%" PRId64 "\n", total.parameters,
            total.multiply_adds);
    print_input(model, out);
    fprintf(out, "pooling\t%s\n", choice_name(POOLING_CHOICES, model->pooling).text);
    for (int c = 0; c < model->classes.count; c++)
        fprintf(out, "class\t%s\n", model->classes.items[c]);
    for (int p = 0; p < model->profiles.count; p++)
        fprintf(out, "profile\t%s%s\n", model->profiles.items[p].name,
                p == model->profiles.preferred ? "\tdefault" : "");
    for (int i = 0; i < model->node_count; i++)
        print_node(model, i, out);
    print_provenance(&model->provenance, out);
}
