// Label files as other tools write them, each against the events that it means.
#include "unit.h"

#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/random.h"
#include "labels/folder.h"
#include "labels/match.h"
#include "labels/tags.h"

#define HEADER "filename\tonset\toffset\tevent_label"
#define RAVEN "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\t"

static Error err;

static const char *save(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
    return path;
}

// "CLIP ONSET-OFFSET CLASS;..." with the clips that have no events at the end, or the error.
static const char *outcome(const char *path, LabelKind kind, LabelOptions options) {
    static char text[2048];
    Labels labels;
    FILE *out = fmemopen(text, sizeof text, "w");
    text[0] = '\0';
    bool ok = labels_read(&labels, path, kind, &options, &err);
    for (size_t i = 0; ok && i < labels.count; i++) {
        Event event = labels.events[i];
        fprintf(out, "%s ", labels.clips.names.items[event.clip]);
        if (kind != LABELS_WEAK)
            fprintf(out, "%.15g-%.15g ", event.onset, event.offset);
        fprintf(out, "%s;", labels.classes.names.items[event.label]);
    }
    for (int clip = 0; ok && clip < labels.clips.names.count; clip++) {
        size_t i = 0;
        while (i < labels.count && labels.events[i].clip != clip)
            i++;
        if (kind == LABELS_DURATIONS)
            fprintf(out, "%s %g;", labels.clips.names.items[clip], labels.durations[clip]);
        else if (i == labels.count)
            fprintf(out, "%s;", labels.clips.names.items[clip]);
    }
    if (!ok)
        fprintf(out, "!%s", err.text);
    fclose(out);
    labels_free(&labels);
    return text;
}

// A result that starts with '!' is the start of an error.
typedef struct {
    const char *text, *result, *columns;
} Case;

static void check(const Case *cases, size_t count, LabelKind kind) {
    for (const Case *c = cases; c < cases + count; c++) {
        const char *got =
            outcome(save("x.txt", c->text), kind, (LabelOptions){.columns = c->columns});
        if (strncmp(got, c->result, strlen(c->result) + (*c->result != '!')) != 0)
            fail_msg("%s\ngave %s\nnot  %s", c->text, got, c->result);
    }
}

static void tables_with_headers(void **state) {
    (void)state;
    static const Case cases[] = {
        {"segment_id\tstart_time_seconds\tend_time_seconds\tlabel\tpresent\n"
         "q\t2\t4\tWren\tPRESENT\nq\t5\t6\tWren\tNOT_PRESENT\n",
         .result = "q 2-4 Wren;"},
        {"Start (s),End (s),Scientific name,Common name,Confidence\n3,6,Pica,Magpie,0.7\n",
         .result = "x 3-6 Magpie;"},
        {"INDIR,IN FILE,OFFSET,DURATION,common_name\nd,q.wav,0.1,0.2,Wren\n",
         .result = "q.wav 0.1-0.3 Wren;"},
        {"Audiofilename,Starttime,Endtime,A,B\nq.wav,1,2,UNK,POS\nq.wav,3,4,POS,NEG\n",
         .result = "q.wav 1-2 B;q.wav 3-4 A;"},
        {"TIME,VALUE,DURATION,LABEL\n1.5,0,2,Wren\n", .result = "x 1.5-3.5 Wren;"},
        {"file;startMs;End [min];label\nq;1500;0,5;Wren\n", .result = "q 1.5-30 Wren;"},
        {"file,start,end,label\nq,1:02.5,1:00:00,Wren\n", .result = "q 62.5-3600 Wren;"},
        {"file,start_sample,start_s,end_s,label\nq,16000,1,2,Wren\n", .result = "q 1-2 Wren;"},
        {"onset offset label\n1 2 Wren\n", .result = "x 1-2 Wren;"},
        {"Datei,start,end,label\nq.wav,1,2,Wren\n", .result = "q.wav 1-2 Wren;"},
        {"Labels for q.wav\n" HEADER "\nq\t1\t2\t5\" disk\n", .result = "q 1-2 5\" disk;"},
        {HEADER "\tconfidence (%)\nq\t1\t2\tA\t50\nq\t3\t4\tB\t49\nq\t5\t6\tC\t\n",
         .result = "q 1-2 A;q 5-6 C;"},
        {HEADER "\tconfidence\tpresence\nq\t1\t2\tA\t0.1\tyes\nr\t1\t2\tB\t0.9\t0\n",
         .result = "q 1-2 A;r;"},
        {HEADER "\n'=q\t1\t2\t'@A\n'tis\t1\t2\t''-B\n", .result = "=q 1-2 @A;'tis 1-2 '-B;"},
        {HEADER "\n\xc3\xa9\t1\t2\tO\xcc\x88l\ne\xcc\x81\n", .result = "\xc3\xa9 1-2 \xc3\x96l;"},
        {"Datei;Von;Bis;Art\nq;1500;2;Wren\n", "q 1.5-2 Wren;",
         "filename=Datei,onset=von (ms),offset=Bis,label=Art"},
        {"Von;Bis;Art\n1;2;Wren\n", "x 1-2 Wren;", "onset=1,offset=2,label=3"},
        {"Von;Bis;Art\n1;2;Wren\n", .result = "!x.txt:1: no header row with a column \"onset\""},
        {"start,end,label,Art\n1,2,A,B\n", "!x.txt: no header row with a column \"Atr\"",
         "label=Atr"},
        {"file,start (samples),end,label\nq,1,2,A\n",
         .result = "!x.txt:2: start (samples): this unit"},
        {HEADER "\tconfidence\nq\t1\t2\tA\thigh\n", .result = "!x.txt:2: confidence: \"high\""},
        {HEADER "\tconfidence\nq\t1\t2\tA\thigh\n", "q 1-2 A;", "confidence=none"},
        {HEADER "\nq\t1\t2\tK\xe4uzchen\n", .result = "!x.txt:2: the label is not UTF-8"},
        {HEADER "\nq 1 2 A\n", .result = "!x.txt:2: the row has another separator"},
        {"slice_file_name,start,end,class\nq.wav,50,54,A\n",
         .result = "!x.txt: these times say where"},
        {"filename,labels\nq.wav,A\n", .result = "!x.txt:2: no header row with a column \"onset\""},
    };
    check(cases, COUNT_OF(cases), LABELS_STRONG);
}

static void tables_of_detectors(void **state) {
    (void)state;
    static const Case cases[] = {
        {"INDIR,FOLDER,IN FILE,OFFSET,DURATION,scientific_name,TOP1MATCH\n"
         "/d,A,q.wav,3,3,Pica,Magpie\n/d,B,q.wav,6,3,Pica,Magpie\n",
         .result = "A/q.wav 3-6 Magpie;B/q.wav 6-9 Magpie;"},
        {"FOLDER,IN FILE,OFFSET,DURATION,TIME,Species\n,q.wav,2,5,00:00:01,Bat\n",
         .result = "q.wav 2-7 Bat;"},
        {"Audiofilename,Starttime,Endtime,Call,Event\nq,1,2,POS,NEG\n", .result = "q 1-2 Call;"},
        {"file,t_start,t_end,prediction,Confidence score\nq,1,2,A,0.9\nq,3,4,A,0.1\n",
         .result = "q 1-2 A;"},
        {HEADER "\nq\t1\t2\t['A', 'B, c']\nq\t3\t4\t[x]\n",
         .result = "q 1-2 A;q 1-2 B, c;q 3-4 [x];"},
        {RAVEN "Notes\n1\tS\t1\t5\t6\tA\n", .result = "x 5-6 A;"},
        {RAVEN "Peak Time Relative\tNotes\tCall (kind)\n1\tS\t1\t5\t6\t0.4\tfar\tA\n",
         .result = "x 5-6 A;"},
        // Faint rows are soft labels, unless they are written as thresh-events writes them.
        {HEADER "\tconfidence\nq\t1.000\t2.000\tA\t0.2500000\n", .result = "q 1-2 A;"},
        {HEADER "\tconfidence\nq\t1.000\t2.000\tA\t0.250000\n", .result = "q;"},
        {HEADER "\tconfidence\nq\t1.000\t2.000\tA\t0.3333333333333333\n", .result = "q;"},
        {HEADER "\tconfidence\nq\t1.0\t2.0\tA\t0.33333334\n", .result = "q;"},
    };
    check(cases, COUNT_OF(cases), LABELS_STRONG);
}

static void label_studio_choices(void **state) {
    (void)state;
    static const char export[] =
        "[{\"data\":{\"audio\":\"s3://b/q.wav?sig=1\"},\"annotations\":[{\"result\":[{\"value\":{\"choices\":[\"A\"]}}]}]}]";
    static const Case tags[] = {
        {export, .result = "s3://b/q.wav A;"},
        {"[{\"id\":1,\"audio\":\"q\",\"label\":\"A\"},{\"id\":2,\"audio\":\"r\",\"label\":{\"choices\":[\"A\",\"B\"]}}]",
         .result = "q A;r A;r B;"},
        {"annotation_id,audio,label\n1,/data/upload/1/0a1b2c3d-q.wav,A\n2,r,\"{\"\"choices\"\":[\"\"A\"\",\"\"B\"\"]}\"\n"
         "3,s,\"[{\"\"start\"\":1,\"\"end\"\":2,\"\"labels\"\":[\"\"C\"\"]}]\"\n",
         .result = "q.wav A;r A;r B;s C;"},
    };
    check(tags, COUNT_OF(tags), LABELS_WEAK);
    check(&(Case){export, .result = "!x.txt: choices for whole clips"}, 1, LABELS_STRONG);
}

static void raven_tables(void **state) {
    (void)state;
    static const Case cases[] = {
        {RAVEN "Peak Freq (Hz)\tNotes\tWho\n1\tWaveform 1\t1\t2\t3\t9\tfaint\t\"Wren\n"
               "2\tWaveform 1\t1\t2\t3\t9\t\tTit\n1\tSpectrogram 1\t1\t2\t3\t9\tfaint\t\"Wren\n",
         .result = "x 2-3 \"Wren;x 2-3 Tit;"},
        {RAVEN "Annotation\tSpecies\n1\tS\t1\t2\t3\t\tWren\n", .result = "x 2-3 Wren;"},
        {RAVEN "Begin File\tFile Offset (s)\tTag\n1\tS\t1\t60.1\t60.3\tq.wav\t0.1\tA\n",
         .result = "q.wav 0.1-0.3 A;"},
        {RAVEN "Common Name\tConfidence\tBegin Path\n1\tS\t1\t0\t3\tnocall\t1.0\tq.wav\n",
         .result = "q.wav;"},
        {RAVEN "Who\tWhat\n1\tS\t1\t2\t3\tA\tB\n",
         .result = "!x.txt: \"Who\" and \"What\" could both"},
        {RAVEN "Who\tWhat\n1\tS\t1\t2\t3\tA\tB\n", "x 2-3 B;", "label=what"},
        {RAVEN "Begin File\tTag\n1\tS\t1\t1\t2\tq.wav\tA\n2\tS\t1\t61\t62\tr.wav\tA\n",
         .result = "!x.txt:3: the table spans several files"},
    };
    check(cases, COUNT_OF(cases), LABELS_STRONG);
}

static void lists_without_header(void **state) {
    (void)state;
    static const Case cases[] = {
        {"", .result = "x;"},
        {"r.wav\nq.wav\t1\t2\tA\n", .result = "q.wav 1-2 A;r.wav;"},
        {"q.wav\tstreet\t1\t2\tcar\tmixture\tq\nr.wav\tstreet\n", .result = "q.wav 1-2 car;r.wav;"},
        {"My notes\n1,5\t2\t\"who\" call\n\\\t10\t20\n3\t3\t\n4\t5\t7\n",
         .result = "x 1.5-2 \"who\" call;x 4-5 7;"},
        {" 1.0   2.0  Barn owl\n", .result = "x 1-2 Barn owl;"},
        {"1\t2\tA\t0.6\n3\t4\tA\t0.4\n", .result = "x 1-2 A;"},
        {"1\t2\tq.wav: A 0.125 2024-05-01T06:30:00.000\n3\t4\tTake 2\n",
         .result = "q.wav 1-2 A;x 3-4 Take 2;"},
        {"1.500000000,0,2.000000000,A\n", .result = "x 1.5-3.5 A;"},
        {"1.500000000,2.000000000,100,900,A\n", .result = "x 1.5-2 A;"},
        {"SPEAKER q 1 1.5 2 <NA> <NA> Ann <NA> <NA>\n", .result = "q 1.5-3.5 Ann;"},
        {"7,1,2,A\n", .result = "!x.txt:1: no header row, and three or more numbers"},
        {"7,1,2,A\n", "7 1-2 A;", "filename=1,onset=2,offset=3,label=4"},
        {"1,2,Chicken, rooster\n", .result = "!x.txt:1: \"rooster\" follows the label"},
        {"1x\t2\tA\n3\t4\tA\n", .result = "!x.txt:1: \"1x\" is not a number"},
        {"1\t2\n", .result = "!x.txt:1: the event has no label"},
        {"an owl at dawn\n", .result = "!x.txt:1: no header row"},
        {"File type = \"ooTextFile\"\n", .result = "!x.txt: a Praat TextGrid"},
    };
    check(cases, COUNT_OF(cases), LABELS_STRONG);
    assert_string_equal(
        outcome(save("x.txt", "1\t2\n"), LABELS_STRONG, (LabelOptions){.default_label = "A"}),
        "x 1-2 A;");
}

#define REGION "{\"start\":1,\"end\":2.5,\"labels\":[\"A\",\"B\"]}"

static void json_labels(void **state) {
    (void)state;
    static const Case cases[] = {
        {"[{\"id\":1,\"audio\":\"/data/upload/3/0a1b2c3d-q%20r.wav\",\"label\":[" REGION "]}]",
         .result = "q r.wav 1-2.5 A;q r.wav 1-2.5 B;"},
        {"[\n{\"data\":{\"audio\":\"/data/local-files/?d=s/q.wav\"},\"annotations\":[{\"result\":[{\"value\":" REGION
         "}]}]},\n{\"data\":{\"audio\":\"r.wav\"},\"annotations\":[]}]",
         .result = "s/q.wav 1-2.5 A;s/q.wav 1-2.5 B;"},
        {"audio,annotation_id,sound\nq.wav,1,\"[{\"\"start\"\":1,\"\"end\"\":2,\"\"labels\"\":[\"\"A\"\"]}]\"\nr.wav,2,\n",
         .result = "q.wav 1-2 A;r.wav;"},
        {"{\"type\":\"onset\",\"filename\":\"q\",\"onset\":1,\"event_label\":\"A\"}\n"
         "{\"type\":\"offset\",\"filename\":\"q\",\"onset\":1,\"offset\":2,\"event_label\":\"A\"}\n",
         .result = "q 1-2 A;"},
        {"{\"filename\":\"q\",\"start\":1}\n", .result = "!x.txt:1: an event needs"},
        {"[{\"id\":1,\n", .result = "!x.txt:2: not JSON"},
    };
    check(cases, COUNT_OF(cases), LABELS_STRONG);
}

static void tags_and_durations(void **state) {
    (void)state;
    static const Case tags[] = {
        {"fname,labels,mids,split\n7,\"A,B\",\"/m/1,/m/2\",val\n", .result = "7 A;7 B;"},
        {"filename,fold,target,category\nq.wav,1,3,cow\n", .result = "q.wav cow;"},
        {"slice_file_name,fsID,start,end,classID,class\nq.wav,1,5,9,2,siren\n",
         .result = "q.wav siren;"},
        {"# Segments csv\n# YTID, start_seconds, end_seconds, positive_labels\nq, 30.0, 40.0, \"/m/1,/m/2\"\n",
         .result = "q /m/1;q /m/2;"},
        {"file\ttags\nq\t['Bee, wasp', \"Rock'n\"]\nr\t[]\n", .result = "q Bee, wasp;q Rock'n;r;"},
        {"file\ttags\nq\tBee, wasp,Fox, Owl\nr\tbee, wasp;\n",
         .result = "q Bee, wasp;q Fox;q Owl;r bee, wasp;"},
        {"q.wav\tA,B\n", .result = "q.wav A;q.wav B;"},
        {"file\ttags\nq\tDog, cat\nr\tDog,Cat\n",
         .result = "!x.txt:2: \"Dog, cat\" could be one class or several"},
        {"file,tags\nq,['A', 'B']\n", .result = "!x.txt:2: the list ['A' is not closed"},
    };
    check(tags, COUNT_OF(tags), LABELS_WEAK);
    static const Case durations[] = {
        {"filename\tduration_ms\nq\t1500\n", .result = "q 1.5;"},
        {"filename\tLength (h)\nq\t0.5\n", .result = "q 1800;"},
        {"q.wav\t10\n", .result = "q.wav 10;"},
    };
    check(durations, COUNT_OF(durations), LABELS_DURATIONS);
}

static void joined_tags_read_back(void **state) {
    (void)state;
    static const char *const pool[] = {"Dog", "cat",  "Bee, wasp", "a;b",
                                       "[x]", "it's", "\"q\"",     "(y)"};
    Random random = random_seeded(4);
    for (int round = 0; round < 500; round++) {
        Names names = {0}, back = {0};
        for (uint64_t i = random_below(&random, 4); i > 0; i--)
            names_add(&names, pool[random_below(&random, COUNT_OF(pool))], &err);
        char *cell = tags_join((const char *const *)names.items, names.count, &err);
        assert_ok(cell && tags_split(cell, &back, &(bool){false}, &err), err);
        assert_true(names_equal(&names, &back));
        free(cell);
        names_free(&names);
        names_free(&back);
    }
}

static void details_and_late_events(void **state) {
    (void)state;
    save("x.txt", HEADER "\tpresence\tconfidence\tonset_time\n"
                         "q\t1\t12\tA\t0\t0.25\t1970-01-02T00:00:01.500\nq\t11\t12\tA\t\t\t\n");
    Labels labels;
    assert_ok(labels_read(&labels, "x.txt", LABELS_VERDICTS, NULL, &err), err);
    assert_true(labels.has_presence && labels.count == 2);
    assert_int_equal(labels.details[0].presence, PRESENCE_ABSENT);
    assert_true(labels.details[0].confidence == 0.25f && labels.details[0].clock == 86401.5);
    assert_true(isnan(labels.details[1].confidence) && isnan(labels.details[1].clock));
    const Names *clips = &labels.clips.names;
    assert_refused(labels_check_onsets(&labels, clips, &(double){10}, NULL, &err), err,
                   "x.txt:3: an event starts at 11 s in q, which lasts 10 s");
    int dropped = 0;
    assert_ok(labels_check_onsets(&labels, clips, &(double){10}, &dropped, &err), err);
    assert_true(dropped == 1 && labels.count == 1 && labels.events[0].offset == 10);
    labels_free(&labels);
}

static void label_map_renames(void **state) {
    (void)state;
    save("x.txt", "1\t2\t/m/1\n3\t4\t/m/9\n");
    LabelOptions options = {.label_map = save("map", "/m/1\tBee, wasp\n")};
    assert_string_equal(outcome("x.txt", LABELS_STRONG, options), "x 1-2 Bee, wasp;");
}

static FolderKind kind_of(const char *folder) {
    FolderKind kind;
    Names tables = {0};
    assert_ok(label_folder_survey(folder, NULL, &kind, &tables, &err), err);
    names_free(&tables);
    return kind;
}

static void folders(void **state) {
    (void)state;
    static const char *const names[] = {"l", "l/A", "l/B", "points", "scores"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_int_equal(mkdir(names[i], 0777), 0);
    save("l/A/r.csv", "file,start,end,label\nr.wav,1,2,X\n");
    save("l/B/r.csv", "file,start,end,label\nr.wav,3,4,X\n");
    save("l/c.tsv", HEADER "\n");
    save("l/birdnet.analyze-params.csv", "Parameter,Value\n");
    save("l/d.Table.1.selections.txt", RAVEN "Tag\n1\tS\t1\t5\t6\tX\n");
    save("l/d.Table.2.selections.txt", RAVEN "Tag\n1\tS\t1\t7\t8\tX\n");
    assert_string_equal(outcome("l", LABELS_STRONG, (LabelOptions){0}),
                        "A/r.wav 1-2 X;B/r.wav 3-4 X;d 5-6 X;d 7-8 X;c;");
    assert_int_equal(kind_of("l"), FOLDER_ONE_LIST);
    save("l/A/r.txt", "1\t2\tX\n");
    assert_non_null(strstr(outcome("l", LABELS_STRONG, (LabelOptions){0}), "a second label file"));

    save("points/0.1.tsv", HEADER "\nq\t1\t2\tX\n");
    save("points/0.9.tsv", HEADER "\n");
    assert_int_equal(kind_of("points"), FOLDER_OPERATING_POINTS);
    save("scores/q.tsv", "onset\toffset\tX\n0\t1\t0.5\n");
    assert_int_equal(kind_of("scores"), FOLDER_SCORES);
}

static void paths_match_by_their_ends(void **state) {
    (void)state;
    static const struct {
        const char *name;
        int clip;
    } cases[] = {
        {"siteB/rec.wav", -1}, {"C:\\data\\siteA\\rec.WAV", 0}, {"./siteA//rec", 0}, {"rec.wav", 0},
        {"teA/rec.wav", -1},   {"/x/\xc3\x89t\xc3\xa9.wav", 1}, {"a\\tb", 2},        {"q.wav", 3},
        {"sub/q", 4}};
    Names clips = {0};
    names_add(&clips, "siteA/rec.wav", &err);
    names_add(&clips, "e\xcc\x81te\xcc\x81.wav", &err);
    names_add(&clips, "a\tb", &err);
    names_add(&clips, "/r/q.wav", &err);
    names_add(&clips, "/r/sub/q.wav", &err);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Names names = {0};
        names_add(&names, cases[i].name, &err);
        int *clip_of = match_clips(&names, &clips, &(int){0}, &err);
        assert_ok(clip_of, err);
        assert_int_equal(clip_of[0], cases[i].clip);
        free(clip_of);
        names_free(&names);
    }
    names_free(&clips);
}

static void class_spellings_match(void **state) {
    (void)state;
    Names classes = {0};
    names_add(&classes, "Barn_owl", &err);
    names_add(&classes, "O\xcc\x88l", &err);
    assert_int_equal(class_find(&classes, "barn\xc2\xa0OWL."), 0);
    assert_int_equal(class_find(&classes, "\xc3\xb6l"), 1);
    assert_int_equal(class_find(&classes, "Ol"), -1);
    names_free(&classes);
}

// Text made of the formats' pieces gives sound events, or an error that names the file.
static void any_text_gives_events_or_a_place(void **state) {
    (void)state;
    static const char *const starts[] = {"",
                                         "",
                                         RAVEN "File Offset\tWho\n",
                                         HEADER "\tpresence\n",
                                         "file,tags\n",
                                         "[{\"id\":1,\"audio\":"};
    static const char *const pieces[] = {"\t",  "\t",  "\t",    ",",        " ",  "\n",   "1",
                                         "2.5", "1:",  "q.wav", ": ",       "\"", "'",    "[",
                                         "]",   "POS", "\\",    "\xcc\x81", "}",  " 0.25"};
    Random random = random_seeded(5);
    for (int round = 0; round < 3000; round++) {
        char text[512], *end = stpcpy(text, starts[round % COUNT_OF(starts)]);
        for (uint64_t i = random_below(&random, 24); i > 0; i--)
            end = stpcpy(end, pieces[random_below(&random, COUNT_OF(pieces))]);
        Labels labels;
        LabelKind kind = (LabelKind)random_below(&random, LABELS_DURATIONS + 1);
        if (!labels_read(&labels, save("x.txt", text), kind, &(LabelOptions){.min_confidence = "0"},
                         &err))
            assert_memory_equal(err.text, "x.txt", 5);
        for (const Event *event = labels.events;
             labels.count && event < labels.events + labels.count; event++)
            assert_true(event->onset >= 0 && event->onset <= event->offset &&
                        event->clip < labels.clips.names.count);
        labels_free(&labels);
    }
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk) {
    (void)info;
    (void)type;
    (void)walk;
    return remove(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_with_headers),
        cmocka_unit_test(tables_of_detectors),
        cmocka_unit_test(label_studio_choices),
        cmocka_unit_test(raven_tables),
        cmocka_unit_test(lists_without_header),
        cmocka_unit_test(json_labels),
        cmocka_unit_test(tags_and_durations),
        cmocka_unit_test(joined_tags_read_back),
        cmocka_unit_test(details_and_late_events),
        cmocka_unit_test(label_map_renames),
        cmocka_unit_test(folders),
        cmocka_unit_test(paths_match_by_their_ends),
        cmocka_unit_test(class_spellings_match),
        cmocka_unit_test(any_text_gives_events_or_a_place),
    };
    char folder[] = "/tmp/label-formats-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return 1;
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return failed;
}
