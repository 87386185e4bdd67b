// Which axes of a network's input are time and bands.
#include <stdio.h>
#include <string.h>

#include "import/layout.h"
#include "import/network.h"

// Such as "?x1x96x64".
static ShapeText declared_text(const Shape *shape) {
    ShapeText plain = shape_text(shape);
    for (char *open; (open = strstr(plain.text, "-1"));) {
        *open = '?';
        memmove(open + 1, open + 2, strlen(open + 1));
    }
    return plain;
}

static bool parse_axes(const char *letters, const Shape *input, InputAxes *axes, Error *err) {
    const char *time = strchr(letters, 't'), *bands = strchr(letters, 'f');
    if (!time || !bands || time != strrchr(letters, 't') || bands != strrchr(letters, 'f') ||
        strlen(letters) != (size_t)input->rank || letters[strspn(letters, "tf1")])
        return FAIL(err, "its input is %s, so --input-axes needs %d letters: one t, one f and 1s",
                    declared_text(input).text, input->rank);
    *axes = (InputAxes){(int)(time - letters), (int)(bands - letters)};
    return true;
}

// The first of three or more axes is the batch, unless no other can be time.
static bool infer_axes(const Shape *input, int bands, InputAxes *axes, Error *err) {
    ShapeText text = declared_text(input);
    int long_axes = 0, band_axes = 0, time_axes = 0;
    for (int axis = input->rank > 2; axis < input->rank; axis++) {
        long_axes += input->dims[axis] != 1;
        if (input->dims[axis] == bands) {
            axes->bands = axis;
            band_axes++;
        } else if (input->dims[axis] != 1) {
            axes->time = axis;
            time_axes++;
        }
    }
    if (!band_axes && (input->rank <= 2 || long_axes <= 1))
        return FAIL(err,
                    "its input, %s, is a waveform or has no axis of %d bands; export the "
                    "network without its front end, so that it takes log-mel frames",
                    text.text, bands);
    if (!band_axes)
        return FAIL(err,
                    "its input, %s, has no axis of the front end's %d bands; "
                    "choose another front end, or give --input-axes",
                    text.text, bands);
    if (band_axes == 1 && time_axes == 0 && input->rank > 2 && input->dims[0] != 1)
        axes->time = 0;
    else if (band_axes != 1 || time_axes != 1)
        return FAIL(err,
                    "its input, %s, does not show which axis is time; give --input-axes, "
                    "such as %s",
                    text.text, input->rank == 3 ? "1tf" : "11tf");
    return true;
}

bool find_input_axes(const Shape *input, const NetworkOptions *options, InputAxes *axes,
                     Error *err) {
    int bands = options->front_end.bands;
    if (!(options->axes ? parse_axes(options->axes, input, axes, err)
                        : infer_axes(input, bands, axes, err)))
        return false;
    for (int axis = 0; axis < input->rank; axis++) {
        int length = input->dims[axis], wanted = axis == axes->bands ? bands : 1;
        if (axis != axes->time && length != OPEN_LENGTH && length != wanted)
            return FAIL(err, "its input is %s, but we give %d %s along axis %d",
                        declared_text(input).text, wanted,
                        axis == axes->bands ? "bands" : "clip and channel", axis);
    }
    return true;
}

const Array *input_array(Graph *graph, const Shape *input, const InputAxes *axes, int scaling) {
    Shape shape = {input->rank, {1, 1, 1, 1, 1, 1}};
    shape.dims[axes->time] = graph->model->window;
    shape.dims[axes->bands] = graph->model->front_end.bands;
    const Array *x = array_at(graph, 0, &shape, &(Layout){2, {axes->time, axes->bands}});
    return scaling == INPUT_SIGNED_MINMAX ? graph_affine(graph, x, 2, -1) : x;
}
