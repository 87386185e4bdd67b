#include "modelfile/summary.h"

#include <inttypes.h>

#include "base/parse.h"
#include "modelfile/causal.h"
#include "modelfile/nodes.h"
#include "stream/settings.h"

typedef struct {
    int64_t parameters, multiply_adds;
} Cost;

// Every matrix is applied once per position of the node's output.
static Cost cost_of(const Model *model, int index) {
    const Node *node = &model->nodes[index];
    const size_t size = shape_size(&node->shape), positions = size / shape_channels(&node->shape);
    Cost cost = {0};
    for (const Tensor *tensor = node->tensors; tensor < node->tensors + MAX_SLOTS; tensor++) {
        cost.parameters += tensor->statistic ? 0 : tensor->size;
        cost.multiply_adds += tensor->rank > 1 && node->width ? positions * tensor->size : 0;
    }
    if (node->op == OP_MATMUL)
        cost.multiply_adds = (int64_t)size * shape_channels(&model->nodes[node->inputs[0]].shape);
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
    if (frontend_has_options(front_end)) {
        fputs("front_end\t", out);
        print_fields(out, FRONT_END_OPTIONAL_FIELDS, front_end);
    }
    fprintf(out, "scaling\t%s", choice_name(SCALING_CHOICES, scaling->kind).text);
    if (scaling->kind != SCALING_MINMAX)
        fprintf(out, " offset_db=%g range_db=%g", scaling->offset_db, scaling->range_db);
    fprintf(out, "\nwindow\t%d frames (%.3f s)%s\n", model->window, model->window * period,
            model->fill_window ? ", filled up for shorter clips" : "");
    fprintf(out, "frame_period\t%.6g s%s\n", model->stride * period,
            model->patch_step ? ", one frame per window" : "");
    if (model->causal)
        fprintf(out, "look_ahead\t%.6g s, causal\n", model_look_ahead(model));
}

static void print_precision(const PrecisionMark *calibration, FILE *out) {
    fprintf(out, "precision\t%s\n", choice_name(PRECISION_CHOICES, calibration->precision).text);
    if (calibration->precision == PRECISION_FAST)
        fprintf(out, "precision_error\t%.2g\n", calibration->error);
    for (int i = 0; i < calibration->without_int8.count; i++)
        fprintf(out, "without_int8\t%s\n", calibration->without_int8.items[i]);
}

static void print_node(const Model *model, int index, FILE *out) {
    const Node *node = &model->nodes[index];
    const Op *op = &OPS[node->op];
    fprintf(out, "node\t%s\t%s", node->name, op->name);
    for (int i = 0; i < node->input_count; i++)
        fprintf(out, "%s%s%s", i ? ", " : "(", model->nodes[node->inputs[i]].name,
                i + 1 == node->input_count ? ")" : "");
    fprintf(out, "\t%s\t%s%s", shape_text(&node->shape).text,
            node->training_only ? "training_only=yes " : "", node->frozen ? "frozen=yes " : "");
    for (int i = 0; op->list_key && i < node->list.rank; i++)
        fprintf(out, "%s%s%d", i ? "" : op->list_key, i ? "," : "=", node->list.dims[i]);
    Field attributes[MAX_ATTRIBUTES];
    node_changed_attributes(node, attributes);
    print_fields(out, attributes, node);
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
    print_precision(&model->calibration, out);
    for (int c = 0; c < model->classes.count; c++)
        fprintf(out, "class\t%s\n", model->classes.items[c]);
    for (int p = 0; p < model->profiles.count; p++)
        fprintf(out, "profile\t%s%s\n", model->profiles.items[p].name,
                p == model->profiles.preferred ? "\tdefault" : "");
    for (int i = 0; i < model->node_count; i++)
        print_node(model, i, out);
    for (int output = 0; output < OUTPUT_COUNT; output++)
        if (model->outputs[output] >= 0)
            fprintf(out, "output\t%s\t%s\n", choice_name(OUTPUT_CHOICES, output).text,
                    model->nodes[model->outputs[output]].name);
    print_provenance(&model->provenance, out);
}
