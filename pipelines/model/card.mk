# `make model-scores`: the figures of models/README.md. model.mk includes this.
CARD := $(WORK)/card
card_script := $(ROOT)/pipelines/model/scores.sh
card_figures = bash $(call ours,pipelines/model/scores.sh)
scored := $(call quote,$(or $(value MODEL),mpr.bin))
scored_watch := $(call watch,$(scored) $(ROOT)/models $(dev))
# $(call heard,NAME,COMMAND THAT GIVES FEATURES,OPTIONS)
heard = $(call step,$(CARD)/$(1).post,,$(scored_watch) $(2) | crnn-fwd -m $(scored) $(3))
$(call heard,offline,wav2mel $(dev)/scenes)
$(call heard,exact,wav2mel $(dev)/scenes,--precision fp32)
$(call heard,live,wav2mel $(dev)/scenes,--live)
$(call heard,recordings,wav2mel $(dev)/recordings)
# $(call altered,NAME,FOLDER OF DEV,SOX EFFECTS), as 16-bit files.
altered = $(call heard,$(1),mkdir -p $(CARD)/$(1); for clip in $(dev)/$(2)/*; do \
	name=$${clip##*/}; sox -R -V1 "$$clip" -b 16 "$(CARD)/$(1)/$${name%.*}.wav" $(3); done; \
	wav2mel $(CARD)/$(1))
$(call altered,quiet,scenes,gain -20)
$(call altered,faint,scenes,gain -50)
$(call altered,telephone,scenes,rate 8000)

smoothing_bare := cat
smoothing_median := posterior-smooth --profile median
smoothing_boxes := posterior-smooth
CARD_INPUTS := offline exact quiet faint telephone live recordings
CARD_ROWS := $(foreach input,$(CARD_INPUTS),$(addprefix $(input)-,bare median boxes))
scorer = $(if $(filter recordings,$(1)),thresh-events | psds-score -c -w $(dev)/weak.tsv, \
	psds-score -c -r $(dev)/strong.tsv)
card_row = $(call step,$(CARD)/$(1)-$(2).tsv,$(CARD)/$(1).post,$(smoothing_$(2)) $(CARD)/$(1).post | \
	$(call scorer,$(1)))
$(foreach input,$(CARD_INPUTS),$(foreach way,bare median boxes,$(call card_row,$(input),$(way))))

# The scenes as one long live recording, in which a causal model's state is never reset.
$(call heard,joined,sox -V1 $(dev)/scenes/* -t wav - | wav2mel --name joined,--live)
$(call step,$(CARD)/joined-labels.tsv,$(card_script),$(call watch,$(dev)) $(card_figures) join $(dev))
$(call step,$(CARD)/joined.tsv,$(CARD)/joined.post $(CARD)/joined-labels.tsv, \
	psds-score -c -r $(CARD)/joined-labels.tsv $(CARD)/joined.post)
$(call step,$(CARD)/live-alarms.tsv,$(CARD)/live.post $(card_script),$(card_figures) alarms $(CARD)/live.post $(dev))

# Music and talk that were never trained on hold no other class, so every other event is false.
unheard = $(call step,$(CARD)/$(1).post,$(call sound_lists,score/$(1)),$(scored_watch) \
	cat $(call sound_lists,score/$(1)) | wav2mel -l - | crnn-fwd -m $(scored)) \
	$(call step,$(CARD)/$(1).tsv,$(CARD)/$(1).post $(card_script), \
	$(card_figures) events $(CARD)/$(1).post $(call sound_lists,score/$(1)))
$(call unheard,music)
$(call unheard,talk)
$(call step,$(CARD)/before-noise.tsv,$(card_script),$(scored_watch) \
	$(card_figures) before-noise $(scored) $(dev))

# Average precision, of the model and of each teacher, on the dev recordings and some of that music.
$(call step,$(CARD)/tags.tsv,$(call sound_lists,score/music) $(card_script), \
	$(card_figures) tags $(dev) $(call sound_lists,score/music))
# $(call ranked,NAME,MODEL)
ranked = $(call step,$(CARD)/$(1)-tags.post,$(CARD)/tags.tsv,$(call watch,$(2) $(ROOT)/models) \
	cut -f 1 $(CARD)/tags.tsv | wav2mel -m $(2) -l - | crnn-fwd -m $(2)) \
	$(call step,$(CARD)/$(1)-precision.tsv,$(CARD)/$(1)-tags.post $(CLASS_MAP), \
	$(card_figures) precision $(CARD)/$(1)-tags.post $(CARD)/tags.tsv $(CLASS_MAP))
$(call ranked,model,$(scored))
$(foreach n,$(teachers),$(call ranked,teacher-$(n),$(teacher_$(n))) \
	$(call step,$(CARD)/teacher-$(n).post,,$(call watch,$(teacher_$(n))) $(call taught,$(n),$(dev)/scenes)) \
	$(call step,$(CARD)/teacher-$(n).tsv,$(CARD)/teacher-$(n).post $(CLASS_MAP) $(card_script), \
	$(card_figures) teacher $(CARD)/teacher-$(n).post $(CLASS_MAP) $(dev)))
TEACHER_ROWS := $(if $(value TEACHER),$(foreach n,$(teachers),teacher-$(n) teacher-$(n)-precision))

CARD_FIGURES := average_precision/.*|psds[12]|collar_f1|tag_f1|(false_alarms|non_speech_events)_per_hour|[a-z]+_time_share|found_[a-z_]+
model-scores: $(patsubst %,$(CARD)/%.tsv,$(CARD_ROWS) live-alarms joined music talk before-noise model-precision $(TEACHER_ROWS))
	@cd $(CARD) && grep -E '^($(CARD_FIGURES))\s' $(^F)
	@echo 'The classes are in $(CARD)'
