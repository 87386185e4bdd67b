# Sets of clips. For each front end, a set has SET.list and SET.mel; labels/SET.tsv has its labels.
#   synthetic, weak, unlabelled, real   to train on; real strong clips are optional
#   tune                                to select models and tune their post-processing
#   test, eval                          to report on; eval is optional
#   original                            with a bank, DACRNN's test clips before they are re-recorded
SETS_SH := bash $(call ours,pipelines/sets.sh)
LABELS := $(WORK)/labels
FEATURES := $(WORK)/features

# $(call features,PRESET,SET)
features = $(call step,$(FEATURES)/$(1)/$(2).mel,$(FEATURES)/$(1)/$(2).list,wav2mel -p $(1) --skip-empty --list $(FEATURES)/$(1)/$(2).list)
# $(call clips,PRESET,SET,FOLDER,INPUTS,FILTER). A mixed folder changes with its inputs.
clips = $(call step,$(FEATURES)/$(1)/$(2).list,$(4),$(if $(filter $(WORK)/scenes/%,$(4)),,$(call \
	watch,$(call quote,$(3)))) $(SETS_SH) list $(call quote,$(3)) $(5))$(call features,$(1),$(2))
labels = $(call step,$(LABELS)/$(1).tsv,,$(call watch,$(call quote,$(2))) cat $(call quote,$(2)))

ifneq ($(value DESED),)
desed := $(value DESED)
ifeq ($(call exists,$(desed)/metadata),)
$(error $(desed): no folder "metadata" there, as DESED has)
endif

# Of a folder and its 16 kHz twin, the one that suits the front end, else the one that is there.
twin_dcase = $(1)$(if $(call exists,$(1)_16k),_16k)
twin_dacrnn = $(1)$(if $(call exists,$(1)),,$(if $(call exists,$(1)_16k),_16k))
# $(call desed_set,PRESET,SET,FOLDER,OTHER SETS): without the clips that those others have too.
desed_set = $(call clips,$(1),$(2),$(call twin_$(1),$(3)),$(4:%=$(FEATURES)/$(1)/%.list),$(if \
	$(4),| $(SETS_SH) without $(4:%=$(FEATURES)/$(1)/%.list)))
desed_has = $(and $(call exists,$(call twin_dcase,$(1))),$(call exists,$(2)))

eval_audio := $(or $(value EVAL),$(desed)/audio/eval/public)
eval_labels := $(or $(value EVAL_LABELS),$(desed)/metadata/eval/public.tsv)
HAS_EVAL := $(or $(value EVAL),$(call desed_has,$(eval_audio),$(eval_labels)))
REAL_dacrnn := $(if $(call desed_has,$(desed)/audio/train/strong_label_real,$(desed)/metadata/train/audioset_strong.tsv),real)

$(foreach preset,dcase dacrnn, \
	$(call desed_set,$(preset),synthetic,$(desed)/audio/train/synthetic21_train/soundscapes) \
	$(call desed_set,$(preset),weak,$(desed)/audio/train/weak,$(REAL_$(preset))) \
	$(call desed_set,$(preset),unlabelled,$(desed)/audio/train/unlabel_in_domain,$(REAL_$(preset)) weak) \
	$(call desed_set,$(preset),tune,$(desed)/audio/validation/synthetic21_validation/soundscapes) \
	$(call desed_set,$(preset),test,$(desed)/audio/validation/validation))
$(call desed_set,dacrnn,real,$(desed)/audio/train/strong_label_real)
$(call desed_set,dacrnn,eval,$(eval_audio))
$(call labels,synthetic,$(desed)/metadata/train/synthetic21_train/soundscapes.tsv)
$(call labels,weak,$(desed)/metadata/train/weak.tsv)
$(call labels,real,$(desed)/metadata/train/audioset_strong.tsv)
$(call labels,tune,$(desed)/metadata/validation/synthetic21_validation/soundscapes.tsv)
$(call labels,test,$(desed)/metadata/validation/validation.tsv)
$(call labels,eval,$(eval_labels))
STRONG_dacrnn := synthetic

else
bank := $(value BANK)
dev := $(value DEV)
ifeq ($(call exists,$(bank)/foreground),)
$(error $(bank): no folder "foreground" there, as a bank has)
endif
SCENES ?= 4000
TEST_SCENES ?= 400
bank_watch := $(call watch,$(call quote,$(bank)))

# $(call mix,NAME,TABLE,OPTIONS): the folder scenes/NAME, with its TABLE as labels/NAME.tsv.
mix = $(call step,$(WORK)/scenes/$(1).tsv,,$(bank_watch) $(REPLACE) empty $(WORK)/scenes/$(1); \
	soundscape-mix $(value MIX_OPTIONS) $(3) -o $(WORK)/scenes/$(1) $(call quote,$(bank)); \
	cat $(WORK)/scenes/$(1)/$(2).tsv) \
	$(call step,$(LABELS)/$(1).tsv,$(WORK)/scenes/$(1).tsv,cat $(WORK)/scenes/$(1).tsv)
# $(call mixed_clips,PRESET,SET,NAME)
mixed_clips = $(call clips,$(1),$(2),$(WORK)/scenes/$(3),$(WORK)/scenes/$(3).tsv)

$(call mix,synthetic,strong,--seed 1 -n $(SCENES))
$(call mixed_clips,dcase,synthetic,synthetic)
$(call mix,rooms,weak,--seed 2 -n $(SCENES) --reverb 1)
$(call mixed_clips,dcase,unlabelled,rooms)

ifneq ($(call exists,$(bank)/weak.tsv),)
$(call clips,dcase,weak,$(bank)/recordings)
$(call labels,weak,$(bank)/weak.tsv)
else
$(call mix,weak,weak,--seed 3 -n $(TEST_SCENES) --reverb 1)
$(call mixed_clips,dcase,weak,weak)
endif

ifneq ($(dev),)
half_tune := | awk 'NR % 2 == 1'
half_test := | awk 'NR % 2 == 0'
$(foreach set,tune test, \
	$(call clips,dcase,$(set),$(dev)/scenes,,$(half_$(set))) \
	$(call step,$(LABELS)/$(set).tsv,,$(call watch,$(call quote,$(dev))) \
		$(SETS_SH) list $(call quote,$(dev)/scenes) $(half_$(set)) | \
		$(SETS_SH) labels $(call quote,$(dev)/strong.tsv)))
else
$(warning without DEV=folder the test scenes are mixed from the training sounds, so scores flatter)
$(call mix,tune,strong,--seed 4 -n $(TEST_SCENES))
$(call mix,test,strong,--seed 5 -n $(TEST_SCENES))
$(foreach set,tune test,$(call mixed_clips,dcase,$(set),$(set)))
endif

# DACRNN needs two domains. Strong labels are on dry scenes only, and all else is re-recorded.
$(call mix,dry,strong,--seed 1 -n $(SCENES) --reverb 0 --microphone 0 --clipping 0)
$(call mixed_clips,dacrnn,synthetic,dry)
STRONG_dacrnn := dry
$(foreach set,unlabelled weak tune test, \
	$(call step,$(FEATURES)/dacrnn/$(set).list,$(FEATURES)/dcase/$(set).list, \
		$(REPLACE) empty $(WORK)/rerecorded/$(set); \
		bash $(call ours,pipelines/rerecord.sh) $(WORK)/rerecorded/$(set) <$(FEATURES)/dcase/$(set).list) \
	$(call features,dacrnn,$(set)))
HAS_ORIGINAL := yes
$(call step,$(FEATURES)/dacrnn/original.list,$(FEATURES)/dcase/test.list,cat $(FEATURES)/dcase/test.list)
$(call features,dacrnn,original)
$(call step,$(LABELS)/original.tsv,$(LABELS)/test.tsv,cat $(LABELS)/test.tsv)
endif

STRONG_dcase := synthetic
TRAINING_SETS = synthetic weak unlabelled $(REAL_$(1))
TEST_SETS_dcase := test
TEST_SETS_dacrnn := test $(if $(HAS_EVAL),eval) $(if $(HAS_ORIGINAL),original)
# $(call labels_of,PRESET,SET)
labels_of = $(patsubst %,$(LABELS)/%.tsv,$(filter-out unlabelled,$(2:synthetic=$(STRONG_$(1)))))

# How many clips each set has, and how many more its labels name.
clip_counts = $(call step,$(FEATURES)/$(1)/clips.tsv,$(foreach set,$(2),$(FEATURES)/$(1)/$(set).list \
	$(call labels_of,$(1),$(set))),printf 'set\tclips\tmissing\n' $(foreach set,$(2),; \
	printf '$(set)\t'; $(SETS_SH) count $(FEATURES)/$(1)/$(set).list $(call labels_of,$(1),$(set))))
$(foreach preset,dcase dacrnn, \
	$(call clip_counts,$(preset),$(call TRAINING_SETS,$(preset)) tune $(TEST_SETS_$(preset))))
