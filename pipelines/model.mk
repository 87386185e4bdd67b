# Trains and scores the shipped model; see models/README.md.
.PHONY: model model-music model-scores sounds
unexport CORPUS TEACHER SECOND_TEACHER
corpus := $(or $(value CORPUS),$(or $(SEDPIPE_SHARED),../shared)/corpus)

model: ## repeat models/mpr.bin from CORPUS=folder, as build/model/mpr.bin
model-music: ## train it further on music, talk and effects, as build/model/mpr-music.bin [TEACHER=yamnet.bin]
model-scores: ## the model card's figures for MODEL=file on CORPUS=folder
sounds: ## download the Debian packages of music, talk and effects for training and scoring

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
comma := ,
train := $(call quote,$(corpus)/train)
dev := $(call quote,$(corpus)/dev)
SHIPPED_RECIPE := $(ROOT)/pipelines/recipes/shipped.recipe
SHIPPED_MIX := --buzz Electric_shaver_toothbrush --beeps Alarm_bell_ringing --empty 0.15

# Backgrounds and distractors are also weak clips of their own, with no tags.
no_class := $(train)/background $(train)/distractor
$(call step,$(WORK)/weak.mel,,$(call watch,$(train)) wav2mel $(train)/recordings $(no_class))
$(call step,$(WORK)/weak.tsv,$(WORK)/weak.mel,cat $(train)/weak.tsv; \
	find $(no_class) -name '*.ogg' -printf '%p\t\n' | sort)

# $(call stage,NUMBER,EARLIER STAGE,MIXING OPTIONS AND BANK,TRAINING OPTIONS), each on scenes of its own.
stage = $(call resumable,$(WORK)/$(1),$(WORK)/weak.mel $(WORK)/weak.tsv $(2:%=$(WORK)/%/model.bin), \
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

# The first teacher sorts the gathered pieces into a wider bank, which has more classes.
teacher_1 := $(call quote,$(or $(value TEACHER),yamnet.bin))
teacher_2 := $(if $(value SECOND_TEACHER),$(call quote,$(value SECOND_TEACHER)))
teachers := 1 $(if $(teacher_2),2)
# $(call taught,TEACHER'S NUMBER,WAV2MEL'S OPERANDS)
taught = wav2mel -m $(teacher_$(1)) $(2) | crnn-fwd --precision fast -m $(teacher_$(1))
CLASS_MAP := $(ROOT)/pipelines/recipes/audioset-classes.tsv
KINDS := $(ROOT)/pipelines/recipes/kinds.tsv
$(call step,$(SOUNDS)/train.post,$(call sound_lists,train),$(call watch,$(teacher_1)) \
	cat $(call sound_lists,train) | $(call taught,1,-l -))
sorted = $(call step,$(SOUNDS)/$(1).tsv,$(SOUNDS)/train.post $(CLASS_MAP), \
	thresh-events --class-map $(CLASS_MAP) -t $(2) $(SOUNDS)/train.post)
$(call sorted,heard,0.4)
$(call sorted,suspected,0.2)
$(call step,$(WORK)/bank.list,$(SOUNDS)/heard.tsv $(SOUNDS)/suspected.tsv $(KINDS),$(call watch,$(train)) \
	bash $(call ours,pipelines/bank.sh) $(train) $(SOUNDS) $(KINDS) $(WORK)/bank $(call sound_lists,train))
# The same sounds, of which only the ten classes have labels.
$(call step,$(WORK)/bank-ten/kinds.tsv,$(WORK)/bank.list $(KINDS:.tsv=-ten.tsv), \
	for set in foreground background distractor; do ln -sf ../bank/$$set $(WORK)/bank-ten; done; \
	cat $(KINDS:.tsv=-ten.tsv))

# Weak clips: the recordings, and the bank's sounds of no event, but only some of the gathered ones.
$(call step,$(WORK)/wide.list,$(WORK)/bank.list,find $(train)/recordings -type f | sort; \
	grep -E '^$(WORK)/bank/(background|distractor)/' $(WORK)/bank.list | \
	awk '/\/background\/music\// ? NR % 6 == 0 : /\/effects\// ? NR % 3 == 0 : !/\/distractor\/music\//')
$(call step,$(WORK)/wide.mel,$(WORK)/wide.list,wav2mel -l $(WORK)/wide.list)
$(foreach bank,bank bank-ten,$(call step,$(WORK)/$(bank)-weak.tsv,$(WORK)/wide.list $(WORK)/bank-ten/kinds.tsv, \
	cat $(train)/weak.tsv; awk -F '\t' -v bank=$(WORK)/bank/ 'NR == FNR { label[$$1] = $$3; next } \
	index($$0, bank) == 1 { split(substr($$0, length(bank) + 1), path, "/"); \
	print $$0 "\t" label[path[1] "/" path[2]] }' $(WORK)/$(bank)/kinds.tsv $(WORK)/wide.list))

# The teachers score the weak clips and a set of scenes, which is stored to serve for several epochs.
wide_mix = soundscape-mix $(SHIPPED_MIX) --telephone 0.12 --loud 0.12 --merge-gap 0.2
crowded_scenes := --duration 5 --events 1,3 --distractors 0,3
stored_scenes := $(wide_mix) --seed 4 -n $(if $(STEPS),100,16000) --peak -66,0 $(crowded_scenes) $(WORK)/bank
$(call step,$(WORK)/scenes.mel,$(WORK)/bank.list,$(stored_scenes) | wav2mel)
$(foreach n,$(teachers),$(call step,$(WORK)/teacher-$(n).post,$(WORK)/wide.list,$(call watch,$(teacher_$(n))) \
	$(call taught,$(n),-l $(WORK)/wide.list); $(stored_scenes) | $(call taught,$(n))))
scored_by_teachers := $(WORK)/scenes.mel $(teachers:%=$(WORK)/teacher-%.post)
with_teachers := $(teachers:%=--extra $(WORK)/teacher-%.post) $(WORK)/scenes.mel

# $(call wide_stage,NUMBER,EARLIER STAGE,BANK,MIXING OPTIONS,TRAINING OPTIONS,FURTHER INPUTS)
WIDE_RECIPE := $(ROOT)/pipelines/recipes/wide.recipe
wide_stage = $(call resumable,$(WORK)/$(1),$(WORK)/$(2)/model.bin $(WORK)/wide.mel $(WORK)/$(3)-weak.tsv $(6), \
	$(call watch,$(WIDE_RECIPE) $(SHIPPED_RECIPE)) $(wide_mix) -j 1 --seed 1$(1) --peak -62$(comma)0 $(4) $(WORK)/$(3) | \
	wav2mel -j 1 | crnn-train -c $(WIDE_RECIPE) --seed $(1) --from $(WORK)/$(2)/model.bin \
	-w $(WORK)/$(3)-weak.tsv --checkpoint $(WORK)/$(1)/checkpoint --log $(WORK)/$(1)/log.tsv -o - \
	$(WORK)/wide.mel $(5) $(if $(STEPS),--steps $(STEPS)) -)
$(call step,$(WORK)/shipped/model.bin,$(ROOT)/models/mpr.bin,cat $(ROOT)/models/mpr.bin)
$(call wide_stage,4,shipped,bank,$(crowded_scenes),--steps 700 --endless-share 0 $(with_teachers),$(scored_by_teachers))
$(call wide_stage,5,4,bank,$(crowded_scenes),--steps 4600 --decay linear --final-rate 0.5 --warmup 0.01 \
	--endless-share 0.4 --extra-weight 0.2 $(with_teachers),$(scored_by_teachers))
$(call wide_stage,6,5,bank-ten,$(short_scenes),--steps 3300 --rate 0.0008 --replace-classes)
$(call wide_stage,7,6,bank-ten,$(long_scenes),--steps 600 --rate 0.0002 $(long_crops))

profile = $(ROOT)/pipelines/recipes/shipped-$(1).tsv
# $(call finished,FILE,STAGE)
finished = $(call step,$(WORK)/$(1),$(WORK)/$(2)/model.bin $(call profile,*), \
	crnn-model strip -o - $(WORK)/$(2)/model.bin | \
	crnn-model store -o - - raw $(call profile,raw) | \
	crnn-model store -o - - median $(call profile,median) | \
	crnn-model store -o - --default - boxes $(call profile,boxes))
$(call finished,mpr.bin,3)
$(call finished,mpr-music.bin,7)

model: $(WORK)/mpr.bin
model-music: $(WORK)/mpr-music.bin
model model-music:
	@echo the model is $<

CARD := $(WORK)/card
card_script := $(ROOT)/pipelines/model-scores.sh
card_figures = bash $(call ours,pipelines/model-scores.sh)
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
model-scores: $(patsubst %,$(CARD)/%.tsv,$(CARD_ROWS) music talk before-noise model-precision $(TEACHER_ROWS))
	@cd $(CARD) && grep -E '^($(CARD_FIGURES))\s' $(^F)
	@echo 'The classes are in $(CARD)'
endif
