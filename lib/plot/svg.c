#include "plot/svg.h"

#include <math.h>
#include <string.h>

#include "base/utf8.h"

const char *svg_colour(int index) {
    static const char *const COLOURS[SVG_COLOURS] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                     "#e69f00", "#56b4e9", "#882255", "#999933",
                                                     "#332288", "#888888"};
    return COLOURS[index % SVG_COLOURS];
}

void svg_begin(FILE *out, double width, double height) {
    fprintf(out,
            "<svg xmlns='http://www.w3.org/2000/svg' xmlns:xlink='http://www.w3.org/1999/xlink' "
            "width='%.0f' height='%.0f' viewBox='0 0 %.0f %.0f' font-family='sans-serif' "
            "font-size='%d' fill='#222'>\n<rect width='100%%' height='100%%' fill='white'/>\n",
            width, height, width, height, FONT_SIZE);
}

void svg_end(FILE *out) {
    fputs("</svg>\n", out);
}

static bool is_forbidden_in_xml(const char *text) {
    return (unsigned char)*text < ' ' || strncmp(text, "\xef\xbf\xbe", 3) == 0 ||
           strncmp(text, "\xef\xbf\xbf", 3) == 0;
}

static void put_escaped(FILE *out, const char *text) {
    while (*text) {
        int length = is_forbidden_in_xml(text) ? 0 : utf8_length(text);
        if (length == 0)
            fprintf(out, "\\x%02x", (unsigned char)*text);
        else if (strchr("<>&", *text))
            fputs(*text == '<' ? "&lt;" : *text == '>' ? "&gt;" : "&amp;", out);
        else
            fwrite(text, 1, length, out);
        text += length ? length : 1;
    }
}

void svg_text(FILE *out, double x, double y, const char *style, const char *text) {
    if (!text)
        return;
    fprintf(out, "<text x='%.1f' y='%.1f' %s>", x, y + FONT_SIZE / 3.0, style);
    put_escaped(out, text);
    fputs("</text>\n", out);
}

void svg_upright_text(FILE *out, double x, double y, const char *text) {
    char style[96];
    snprintf(style, sizeof style, ANCHOR_MIDDLE " transform='rotate(-90 %.1f %.1f)'", x, y);
    svg_text(out, x, y, style, text);
}

double svg_text_width(const char *text) {
    double ems = 0;
    for (const unsigned char *c = (const unsigned char *)text; c && *c; c++)
        ems += *c >= 0x80 ? 0.36 : *c >= 'A' && *c <= 'Z' ? 0.72 : 0.6;
    return ems * FONT_SIZE;
}

void svg_line(FILE *out, double x1, double y1, double x2, double y2, const char *colour) {
    fprintf(out, "<path d='M%.1f %.1fL%.1f %.1f' stroke='%s'/>\n", x1, y1, x2, y2, colour);
}

static void start_rect(FILE *out, Box box) {
    fprintf(out, "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f'", box.left, box.top,
            box.right - box.left, box.bottom - box.top);
}

void svg_fill(FILE *out, Box box, const char *colour, double opacity) {
    start_rect(out, box);
    fprintf(out, " fill='%s' fill-opacity='%g'/>\n", colour, opacity);
}

void svg_outline(FILE *out, Box box) {
    start_rect(out, box);
    fputs(" fill='none' stroke='#666'/>\n", out);
}

Trace trace_begin(FILE *out, Stroke stroke) {
    fprintf(out, "<path fill='none' stroke='%s' stroke-width='%g' stroke-linejoin='round'%s d='",
            stroke.colour, stroke.width, stroke.dashed ? " stroke-dasharray='5 3'" : "");
    return (Trace){.out = out};
}

static void finish_column(Trace *trace) {
    if (trace->held > 1 && trace->top < trace->bottom)
        fprintf(trace->out, "V%.1fV%.1f", trace->top, trace->bottom);
    if (trace->held > 0)
        fprintf(trace->out, "L%.1f %.1f", trace->x, trace->y);
    trace->held = 0;
}

void trace_to(Trace *trace, double x, double y) {
    bool visible = isfinite(x) && isfinite(y);
    if (visible && trace->drawing && fabs(x - trace->first_x) < 1) {
        trace->held++;
        trace->top = fmin(trace->top, y);
        trace->bottom = fmax(trace->bottom, y);
    } else {
        finish_column(trace);
        if (visible)
            fprintf(trace->out, "%c%.1f %.1f", trace->drawing ? 'L' : 'M', x, y);
        trace->first_x = x;
        trace->top = trace->bottom = y;
    }
    trace->drawing = visible;
    trace->x = x;
    trace->y = y;
}

void trace_end(Trace *trace) {
    finish_column(trace);
    fputs("'/>\n", trace->out);
}
