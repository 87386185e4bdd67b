# Trains and scores the shipped model; see models/README.md.
.PHONY: model model-scores
unexport CORPUS
corpus := $(or $(value CORPUS),$(or $(SEDPIPE_SHARED),../shared)/corpus)

model: ## repeat models/mpr.bin from CORPUS=folder, as build/model/mpr.bin
model-scores: ## the model card's figures for MODEL=file on CORPUS=folder

ifneq ($(filter model model-scores,$(MAKECMDGOALS)),)
WORK ?= $(BUILD)/model
include $(ROOT)/pipelines/experiments/step.mk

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

# $(call stage,NUMBER,EARLIER STAGE,MIXING OPTIONS,TRAINING OPTIONS), each on scenes of its own.
stage = $(call resumable,$(WORK)/$(1),$(WORK)/weak.mel $(WORK)/weak.tsv $(2:%=$(WORK)/%/model.bin), \
	$(call watch,$(SHIPPED_RECIPE)) soundscape-mix -j 1 --seed $(1) $(SHIPPED_MIX) $(3) $(train) | \
	wav2mel -j 1 | crnn-train -c $(SHIPPED_RECIPE) --seed $(1) $(2:%=--from $(WORK)/%/model.bin) $(4) \
	$(if $(STEPS),--steps $(STEPS)) -w $(WORK)/weak.tsv --checkpoint $(WORK)/$(1)/checkpoint \
	--log $(WORK)/$(1)/log.tsv -o - $(WORK)/weak.mel -)
short_scenes := --duration 5 --events 1,3 --distractors 0,2
long_scenes := --distractors 0,3
long_crops := --window 10 --batch 11,4,1
$(call stage,1,,$(short_scenes),--steps 3800)
$(call stage,2,1,$(short_scenes),--steps 2800 --rate 0.0012 --ramp 0.05 --band-limit 0.15)
$(call stage,3,2,$(long_scenes),--steps 700 --rate 0.0003 --ramp 0.05 --band-limit 0.15 $(long_crops))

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
$(call heard,quiet,mkdir -p $(CARD)/quiet; for scene in $(dev)/scenes/*; do \
	sox -R "$$scene" -b 16 "$(CARD)/quiet/$$(basename "$${scene%.*}").wav" gain -20; done; \
	wav2mel $(CARD)/quiet)

smoothing_bare := cat
smoothing_median := posterior-smooth --profile median
smoothing_boxes := posterior-smooth
CARD_INPUTS := offline fast quiet live recordings
CARD_ROWS := $(foreach input,$(CARD_INPUTS),$(addprefix $(input)-,bare median boxes))
scorer = $(if $(filter recordings,$(1)),thresh-events | psds-score -c -w $(dev)/weak.tsv, \
	psds-score -c -r $(dev)/strong.tsv)
card_row = $(call step,$(CARD)/$(1)-$(2).tsv,$(CARD)/$(1).post,$(smoothing_$(2)) $(CARD)/$(1).post | \
	$(call scorer,$(1)))
$(foreach input,$(CARD_INPUTS),$(foreach way,bare median boxes,$(call card_row,$(input),$(way))))

model-scores: $(CARD_ROWS:%=$(CARD)/%.tsv)
	@cd $(CARD) && grep -E '^(psds[12]|collar_f1|false_alarms_per_hour|tag_f1)\s' $(^F)
	@echo 'The classes are in $(CARD)'
endif
