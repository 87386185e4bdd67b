# Trains and scores the shipped model; see models/README.md.
.PHONY: model model-scores sounds
unexport CORPUS
corpus := $(or $(value CORPUS),$(or $(SEDPIPE_SHARED),../shared)/corpus)

model: ## repeat models/mpr.bin from CORPUS=folder, as build/model/mpr.bin
model-scores: ## the model card's figures for MODEL=file on CORPUS=folder
sounds: ## download the Debian packages of music and talk that those two use

ifneq ($(filter model model-scores sounds,$(MAKECMDGOALS)),)
WORK ?= $(BUILD)/model
include $(ROOT)/pipelines/experiments/step.mk

# Each row of the table is a word here: PACKAGE:SET:KIND:FILES. Its list names the pieces.
SOUNDS_TABLE ?= $(ROOT)/pipelines/recipes/sounds.tsv
SOUNDS := $(WORK)/sounds
sound_rows := $(shell tail -n +2 $(call quote,$(SOUNDS_TABLE)) | tr '\t' :)
sound_list = $(SOUNDS)/$(word 2,$(1))/$(word 3,$(1))/$(word 1,$(1)).list
gather = $(call step,$(call sound_list,$(1)),,bash $(call ours,pipelines/sounds.sh) \
	$(foreach field,$(1),$(call quote,$(field))) $(SOUNDS))
$(foreach row,$(sound_rows),$(call gather,$(subst :, ,$(row))))
SOUND_LISTS := $(foreach row,$(sound_rows),$(call sound_list,$(subst :, ,$(row))))
# $(call sound_lists,SET/KIND)
sound_lists = $(filter $(SOUNDS)/$(1)/%,$(SOUND_LISTS))

sounds: $(SOUND_LISTS)
	@echo 'The sounds are in $(SOUNDS), and their terms in $(SOUNDS)/copyright'
endif

ifneq ($(filter model model-scores,$(MAKECMDGOALS)),)
ifeq ($(call exists,$(corpus)/dev/scenes),)
$(error $(corpus): no folder "dev/scenes" there; name the corpus with CORPUS=folder)
endif
train := $(call quote,$(corpus)/train)
dev := $(call quote,$(corpus)/dev)
SHIPPED_RECIPE := $(ROOT)/pipelines/recipes/shipped.recipe
SHIPPED_MIX := --buzz Electric_shaver_toothbrush --beeps Alarm_bell_ringing --empty 0.15

# Backgrounds and distractors are also weak clips of their own, with no tags.
no_class := $(train)/background $(train)/distractor
$(call step,$(WORK)/weak.mel,,$(call watch,$(train)) wav2mel $(train)/recordings $(no_class))
$(call step,$(WORK)/weak.tsv,$(WORK)/weak.mel,cat $(train)/weak.tsv; \
	find $(no_class) -name '*.ogg' -printf '%p\t\n' | sort)

# $(call stage,NUMBER,EARLIER STAGE,MIXING OPTIONS AND BANK,TRAINING OPTIONS,FURTHER INPUTS), each on
# scenes of its own.
stage = $(call resumable,$(WORK)/$(1),$(WORK)/weak.mel $(WORK)/weak.tsv $(2:%=$(WORK)/%/model.bin) $(5), \
	$(call watch,$(SHIPPED_RECIPE)) soundscape-mix -j 1 --seed $(1) $(SHIPPED_MIX) $(3) | \
	wav2mel -j 1 | crnn-train -c $(SHIPPED_RECIPE) --seed $(1) $(2:%=--from $(WORK)/%/model.bin) $(4) \
	$(if $(STEPS),--steps $(STEPS)) -w $(WORK)/weak.tsv --checkpoint $(WORK)/$(1)/checkpoint \
	--log $(WORK)/$(1)/log.tsv -o - $(WORK)/weak.mel -)
short_scenes := --duration 5 --events 1,3 --distractors 0,2
long_scenes := --distractors 0,3
long_crops := --window 10 --batch 11,4,1
$(call stage,1,,$(short_scenes) $(train),--steps 3800)
$(call stage,2,1,$(short_scenes) $(train),--steps 2800 --rate 0.0012 --ramp 0.05 --band-limit 0.15)
$(call stage,3,2,$(long_scenes) $(train),--steps 700 --rate 0.0003 --ramp 0.05 --band-limit 0.15 $(long_crops))

profile = $(ROOT)/pipelines/recipes/shipped-$(1).tsv
$(call step,$(WORK)/mpr.bin,$(WORK)/3/model.bin $(call profile,*), \
	crnn-model strip -o - $(WORK)/3/model.bin | \
	crnn-model store -o - - raw $(call profile,raw) | \
	crnn-model store -o - - median $(call profile,median) | \
	crnn-model store -o - --default - boxes $(call profile,boxes))

model: $(WORK)/mpr.bin
	@echo the model is $<

CARD := $(WORK)/card
scored := $(call quote,$(or $(value MODEL),mpr.bin))
scored_watch := $(call watch,$(scored) $(ROOT)/models $(dev))
# $(call heard,NAME,COMMAND THAT GIVES FEATURES,OPTIONS)
heard = $(call step,$(CARD)/$(1).post,,$(scored_watch) $(2) | crnn-fwd -m $(scored) $(3))
$(call heard,offline,wav2mel $(dev)/scenes)
$(call heard,fast,wav2mel $(dev)/scenes,--precision fast)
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
CARD_INPUTS := offline fast quiet faint telephone live recordings
CARD_ROWS := $(foreach input,$(CARD_INPUTS),$(addprefix $(input)-,bare median boxes))
scorer = $(if $(filter recordings,$(1)),thresh-events | psds-score -c -w $(dev)/weak.tsv, \
	psds-score -c -r $(dev)/strong.tsv)
card_row = $(call step,$(CARD)/$(1)-$(2).tsv,$(CARD)/$(1).post,$(smoothing_$(2)) $(CARD)/$(1).post | \
	$(call scorer,$(1)))
$(foreach input,$(CARD_INPUTS),$(foreach way,bare median boxes,$(call card_row,$(input),$(way))))

# Music and talk that were never trained on hold no other class, so every other event is false.
unheard = $(call step,$(CARD)/$(1).post,$(call sound_lists,score/$(1)),$(scored_watch) \
	cat $(call sound_lists,score/$(1)) | wav2mel -l - | crnn-fwd -m $(scored)) \
	$(call step,$(CARD)/$(1).tsv,$(CARD)/$(1).post $(ROOT)/pipelines/model-scores.sh, \
	bash $(call ours,pipelines/model-scores.sh) events $(CARD)/$(1).post $(call sound_lists,score/$(1)))
$(call unheard,music)
$(call unheard,talk)
$(call step,$(CARD)/before-noise.tsv,$(ROOT)/pipelines/model-scores.sh,$(scored_watch) \
	bash $(call ours,pipelines/model-scores.sh) before-noise $(scored) $(dev))

CARD_FIGURES := psds[12]|collar_f1|tag_f1|(false_alarms|non_speech_events)_per_hour|[a-z]+_time_share|found_[a-z_]+
model-scores: $(patsubst %,$(CARD)/%.tsv,$(CARD_ROWS) music talk before-noise)
	@cd $(CARD) && grep -E '^($(CARD_FIGURES))\s' $(^F)
	@echo 'The classes are in $(CARD)'
endif
