#include "audio/frontend_options.h"

#include "audio/presets.h"

// The settings of the other logarithm no longer apply, and this one's start from a preset's.
static void change_logarithm(FrontEnd *front_end, int logarithm) {
    FrontEnd usual = frontend_preset(logarithm == LOGARITHM_DB ? PRESET_DCASE : PRESET_YAMNET);
    front_end->logarithm = logarithm;
    front_end->floor_db = usual.floor_db;
    front_end->ceiling_db = usual.ceiling_db;
    front_end->log_epsilon = usual.log_epsilon;
    front_end->log_offset = usual.log_offset;
    front_end->log_scale = usual.log_scale;
}

bool frontend_apply_options(FrontEnd *front_end, const FrontEndOptions *options,
                            const Command *command, Error *err) {
    FrontEnd asked = options->values;
    asked.periodic = options->symmetry;
    asked.uncentred = options->frames;

    // First what follows from an option, so that another option can overrule it.
    if (command_has(command, "resample"))
        front_end->high_hz = asked.rate / 2.0;
    if (command_has(command, "frames") && !asked.uncentred)
        front_end->patch = front_end->patch_hop = 0;
    if (command_has(command, "patch"))
        front_end->patch_hop = asked.patch;
    if (command_has(command, "logarithm") && asked.logarithm != front_end->logarithm)
        change_logarithm(front_end, asked.logarithm);

#define TAKE(option, field)                                                                        \
    front_end->field = (command_has(command, option) ? &asked : front_end)->field
    TAKE("resample", rate);
    TAKE("preemphasis", preemphasis);
    TAKE("fft", fft);
    TAKE("window-length", window_length);
    TAKE("hop", hop);
    TAKE("window", window);
    TAKE("symmetry", periodic);
    TAKE("frames", uncentred);
    TAKE("patch", patch);
    TAKE("patch-hop", patch_hop);
    TAKE("bands", bands);
    TAKE("mel-bank", mel_bank);
    TAKE("low-hz", low_hz);
    TAKE("high-hz", high_hz);
    TAKE("power", power);
    TAKE("floor-db", floor_db);
    TAKE("ceiling-db", ceiling_db);
    TAKE("log-epsilon", log_epsilon);
    TAKE("log-offset", log_offset);
    TAKE("log-scale", log_scale);
    if (front_end->window_length == front_end->fft)
        front_end->window_length = 0;
    return frontend_check(front_end, err);
}
