# Trains and scores the shipped model; see models/README.md.
.PHONY: model model-music model-scores sounds
unexport CORPUS TEACHER
corpus := $(or $(value CORPUS),$(or $(SEDPIPE_SHARED),../shared)/corpus)

model: ## repeat models/mpr.bin from CORPUS=folder, as build/model/mpr.bin
model-music: ## fine-tune it on music and talk, as build/model/mpr-music.bin [TEACHER=yamnet.bin]
model-scores: ## the model card's figures for MODEL=file on CORPUS=folder
sounds: ## download the Debian packages of music and talk for training and scoring

ifneq ($(filter model model-music model-scores sounds,$(MAKECMDGOALS)),)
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

ifneq ($(filter model model-music model-scores,$(MAKECMDGOALS)),)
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

# The teacher labels the gathered music, and finds the pieces that are not what their package says.
teacher := $(call quote,$(or $(value TEACHER),yamnet.bin))
CLASS_MAP := $(ROOT)/pipelines/recipes/audioset-classes.tsv
taught = $(call step,$(SOUNDS)/$(1).post,$(call sound_lists,train/$(1)),$(call watch,$(teacher)) \
	cat $(call sound_lists,train/$(1)) | wav2mel -m $(teacher) -l - | crnn-fwd -m $(teacher)) \
	$(call step,$(SOUNDS)/$(1).tsv,$(SOUNDS)/$(1).post $(CLASS_MAP), \
	thresh-events --class-map $(CLASS_MAP) $(2) $(SOUNDS)/$(1).post)
$(call taught,music,-t 0.3)
$(call taught,talk,-t 0.5 --keep Speech)
$(call step,$(WORK)/music.mel,$(call sound_lists,train/music), \
	cat $(call sound_lists,train/music) | wav2mel -l -)
$(call step,$(WORK)/bank.list,$(SOUNDS)/music.tsv $(SOUNDS)/talk.tsv,$(call watch,$(train)) \
	bash $(call ours,pipelines/bank.sh) $(train) $(SOUNDS) $(WORK)/bank $(call sound_lists,train))

with_music := --ramp 0.05 --scaling-offset -40 --soft $(SOUNDS)/music.post --class-map $(CLASS_MAP) \
	$(WORK)/music.mel
music_inputs := $(WORK)/bank.list $(WORK)/music.mel
harsh_scenes := $(short_scenes) --peak -60,0 --telephone 0.15 --loud 0.12 $(WORK)/bank
harsh_training := --batch 25,6,1 --band-limit 0.15 --gain 12 --endless-share 0.85
mild_scenes := $(long_scenes) --peak -55,0 --telephone 0.1 --loud 0.08 $(WORK)/bank
mild_training := $(long_crops) --band-limit 0.15 --endless-share 0.93
$(call step,$(WORK)/shipped/model.bin,$(ROOT)/models/mpr.bin,cat $(ROOT)/models/mpr.bin)
$(call stage,4,shipped,$(harsh_scenes),--steps 1200 --rate 0.0009 $(harsh_training) $(with_music),$(music_inputs))
$(call stage,5,4,$(mild_scenes),--steps 800 --rate 0.00025 $(mild_training) $(with_music),$(music_inputs))

profile = $(ROOT)/pipelines/recipes/shipped-$(1).tsv
# $(call finished,FILE,STAGE)
finished = $(call step,$(WORK)/$(1),$(WORK)/$(2)/model.bin $(call profile,*), \
	crnn-model strip -o - $(WORK)/$(2)/model.bin | \
	crnn-model store -o - - raw $(call profile,raw) | \
	crnn-model store -o - - median $(call profile,median) | \
	crnn-model store -o - --default - boxes $(call profile,boxes))
$(call finished,mpr.bin,3)
$(call finished,mpr-music.bin,5)

model: $(WORK)/mpr.bin
model-music: $(WORK)/mpr-music.bin
model model-music:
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
