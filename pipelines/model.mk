# Trains and scores the shipped models; see models/README.md.
MODEL_GOALS := model model-home model-layers model-scores
.PHONY: $(MODEL_GOALS) sounds
unexport CORPUS TEACHER SECOND_TEACHER
corpus := $(or $(value CORPUS),$(or $(SEDPIPE_SHARED),../shared)/corpus)

model: ## repeat models/mpr.bin from CORPUS=folder, in build/model [TEACHER=yamnet.bin SECOND_TEACHER=file]
model-home: ## the same for models/home.bin
model-layers: ## compare short runs of other layers, and of a larger teacher, on CORPUS=folder
model-scores: ## the model card's figures for MODEL=file on CORPUS=folder
sounds: ## download the Debian packages of music, talk and effects for training and scoring

ifneq ($(filter $(MODEL_GOALS) sounds,$(MAKECMDGOALS)),)
WORK ?= $(BUILD)/model
include $(ROOT)/pipelines/experiments/step.mk

# Each row of the table is a word here: PACKAGE:SET:KIND:FILES. Its list names the pieces.
SOUNDS_TABLE ?= $(ROOT)/pipelines/recipes/sounds.tsv
SOUNDS := $(WORK)/sounds
sound_rows := $(shell tail -n +2 $(call quote,$(SOUNDS_TABLE)) | tr '\t' :)
sound_list = $(SOUNDS)/$(word 2,$(1))/$(word 3,$(1))/$(word 1,$(1)).list
gather = $(call step,$(call sound_list,$(1)),,bash $(call ours,pipelines/model/sounds.sh) \
	$(foreach field,$(1),$(call quote,$(field))) $(SOUNDS))
$(foreach row,$(sound_rows),$(call gather,$(subst :, ,$(row))))
SOUND_LISTS := $(foreach row,$(sound_rows),$(call sound_list,$(subst :, ,$(row))))
# $(call sound_lists,SET/KIND)
sound_lists = $(filter $(SOUNDS)/$(1)/%,$(SOUND_LISTS))

sounds: $(SOUND_LISTS)
	@echo 'The sounds are in $(SOUNDS), and their terms in $(SOUNDS)/copyright'
endif

ifneq ($(filter $(MODEL_GOALS),$(MAKECMDGOALS)),)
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
	bash $(call ours,pipelines/model/bank.sh) $(train) $(SOUNDS) $(KINDS) $(WORK)/bank $(call sound_lists,train))
# The same sounds with other weights and labels. The last stages also have variants of the blenders.
$(call step,$(WORK)/blenders.list,,$(call watch,$(train)) rm -rf $(WORK)/blenders; \
	bash $(call ours,pipelines/model/blenders.sh) $(train) $(WORK)/blenders; ls $(WORK)/blenders)
# $(call other_bank,NAME,FURTHER KINDS)
other_bank = $(call step,$(WORK)/bank-$(1)/kinds.tsv,$(WORK)/bank.list $(KINDS:.tsv=-$(1).tsv) $(2:%=$(WORK)/%.list), \
	(cd $(WORK)/bank-$(1); ln -sf ../bank/background ../bank/distractor .; mkdir -p foreground; cd foreground; \
	ln -sf ../../bank/foreground/* $(2:%=../../%) .); cat $(KINDS:.tsv=-$(1).tsv))
$(call other_bank,ten)
$(call other_bank,mpr,blenders)
$(call other_bank,home,blenders)

# Weak clips: the recordings, and the bank's sounds of no event, but only some of the gathered ones.
$(call step,$(WORK)/wide.list,$(WORK)/bank.list,find $(train)/recordings -type f | sort; \
	grep -E '^$(WORK)/bank/(background|distractor)/' $(WORK)/bank.list | \
	awk '/\/background\/music\// ? NR % 6 == 0 : /\/effects\// ? NR % 3 == 0 : !/\/distractor\/music\//')
$(call step,$(WORK)/wide.mel,$(WORK)/wide.list,wav2mel -l $(WORK)/wide.list)
$(foreach bank,bank bank-ten bank-mpr bank-home,$(call step,$(WORK)/$(bank)-weak.tsv, \
	$(WORK)/wide.list $(filter-out $(WORK)/bank/%,$(WORK)/$(bank)/kinds.tsv), \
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

# $(call wide_run,FOLDER,SEED,BANK,MIXING OPTIONS,TRAINING OPTIONS,FURTHER INPUTS)
WIDE_RECIPE := $(ROOT)/pipelines/recipes/wide.recipe
wide_run = $(call resumable,$(1),$(WORK)/wide.mel $(WORK)/$(3)-weak.tsv $(6), \
	$(call watch,$(WIDE_RECIPE) $(SHIPPED_RECIPE)) $(wide_mix) -j 1 --seed 1$(2) --peak -62$(comma)0 $(4) $(WORK)/$(3) | \
	wav2mel -j 1 | crnn-train -c $(WIDE_RECIPE) --seed $(2) -w $(WORK)/$(3)-weak.tsv \
	--checkpoint $(1)/checkpoint --log $(1)/log.tsv -o - $(WORK)/wide.mel $(5) $(if $(STEPS),--steps $(STEPS)) -)
# $(call wide_stage,NUMBER,EARLIER STAGE,BANK,MIXING OPTIONS,TRAINING OPTIONS,FURTHER INPUTS)
wide_stage = $(call wide_run,$(WORK)/$(1),$(1),$(3),$(4),--from $(WORK)/$(2)/model.bin $(5),$(WORK)/$(2)/model.bin $(6))
$(call wide_stage,4,3,bank,$(crowded_scenes),--steps 700 --endless-share 0 $(with_teachers),$(scored_by_teachers))
$(call wide_stage,5,4,bank,$(crowded_scenes),--steps 4600 --decay linear --final-rate 0.5 --warmup 0.01 \
	--endless-share 0.4 --extra-weight 0.2 $(with_teachers),$(scored_by_teachers))
$(call wide_stage,6,5,bank-ten,$(short_scenes),--steps 6500 --rate 0.001 --replace-classes)
$(call wide_stage,7,6,bank-mpr,$(long_scenes),--steps 1000 --rate 0.0005 $(long_crops))
$(call wide_stage,8,5,bank,$(short_scenes),--steps 6500 --rate 0.001 --look-ahead 0.25)
$(call wide_stage,9,8,bank,$(long_scenes),--steps 600 --rate 0.0002 $(long_crops))
$(call wide_stage,10,9,bank-home,$(long_scenes),--steps 1100 --rate 0.0005 --replace-classes $(long_crops))
# No steps: stage 9 without the class that stage 10 drops, to be averaged with it.
$(call wide_stage,11,9,bank-home,$(long_scenes),--steps 0 --replace-classes $(long_crops))

# For mpr.bin, stages 5 to 7 are averaged, and then hear brief scenes between silence. The weak clips
# alone would teach that a brief sound is of no class.
$(call wide_stage,12,5,bank-ten,$(long_scenes),--steps 0 --replace-classes $(long_crops))
$(call step,$(WORK)/mean/model.bin,$(patsubst %,$(WORK)/%/model.bin,7 6 12),crnn-model strip -o - $(WORK)/12/model.bin | \
	crnn-model average -o - $(WORK)/7/model.bin $(WORK)/6/model.bin -)
brief_mix := soundscape-mix --buzz Electric_shaver_toothbrush --beeps Alarm_bell_ringing --telephone 0.12 \
	--merge-gap 0.2 --peak -50,0 --clean 0.5 $(WORK)/bank-mpr
$(call step,$(WORK)/brief.mel,$(WORK)/bank-mpr/kinds.tsv,for length in 50 55 80; do \
	$(brief_mix) --seed 2$$length -n 1500 --duration 0.$$length --empty 0 --events 1 --distractors 0 | wav2mel; \
	$(brief_mix) --seed 3$$length -n 400 --duration 0.$$length --empty 1 --distractors 1 | wav2mel; done)
$(call wide_stage,13,mean,bank-ten,$(short_scenes),--steps 700 --rate 0.0004 --fill-window yes \
	--endless-share 0.7 $(WORK)/brief.mel,$(WORK)/brief.mel)

# The finished models are checked at reduced precision, which then is their default. The AVX2
# kernels leave int8 out of it, as that moves the boxes' PSDS1 by up to 0.006.
$(call step,$(WORK)/calibration.mel,,$(call watch,$(train)) \
	soundscape-mix -n 100 --seed 77 --peak -62$(comma)0 $(train) | wav2mel)
# $(call finished,NAME,STAGES TO AVERAGE,PROFILES). The last profile is the default.
profile = $(ROOT)/pipelines/recipes/$(1)-$(2).tsv
finished = $(call step,$(WORK)/$(1).bin,$(2:%=$(WORK)/%/model.bin) $(WORK)/calibration.mel \
	$(foreach name,$(3),$(call profile,$(1),$(name))), \
	crnn-model average -o - $(2:%=$(WORK)/%/model.bin) | crnn-model strip -o - - | \
	$(foreach name,$(3),crnn-model store -o - --default - $(name) $(call profile,$(1),$(name)) |) \
	SEDPIPE_KERNEL=avx2 crnn-model calibrate -o - - $(WORK)/calibration.mel)
$(call finished,mpr,mean 13,raw median boxes)
$(call finished,home,10 11,raw hold median boxes)

model: $(WORK)/mpr.bin
model-home: $(WORK)/home.bin
model model-home:
	@echo the model is $<

include $(ROOT)/pipelines/model/layers.mk
include $(ROOT)/pipelines/model/card.mk
endif
